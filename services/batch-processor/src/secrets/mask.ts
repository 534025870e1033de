import { MASK } from '#platform/jobs/credentials';
import type { Cell } from '#platform/rows/cell';

/** Anything shorter turns up in ordinary data by chance, and masking it there would damage results. */
const SHORTEST_SECRET = 6;

const JSON_STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** Hides a growing set of values, however a service has escaped them. */
export class Mask {
  private readonly values = new Set<string>();
  private readonly shortest: number;
  private pattern: RegExp | undefined;

  /** `forResults` is for a mask whose output is data, not a message. */
  constructor({ forResults = false } = {}) {
    this.shortest = forResults ? SHORTEST_SECRET : 1;
  }

  add(value: string): void {
    if (this.values.has(value) || value.length < this.shortest) return;
    this.values.add(value);
    // Longest first, or a value that starts with another would keep its tail.
    const longestFirst = [...this.values].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(longestFirst.map((each) => Array.from(each, spellings).join('')).join('|'), 'g');
  }

  text(text: string): string {
    return this.pattern ? text.replace(this.pattern, MASK) : text;
  }

  /** Like `text`, but JSON stays valid. */
  cell(cell: Cell): Cell {
    if (!this.pattern || cell === null || typeof cell === 'boolean') return cell;
    if (typeof cell === 'string') return this.text(cell);
    if (typeof cell === 'number') return this.values.has(String(cell)) ? MASK : cell;
    if (cell.json.search(this.pattern) < 0) return cell;
    return { json: cell.json.replace(JSON_STRING_OR_NUMBER, (token) => this.jsonToken(token)) };
  }

  private jsonToken(token: string): string {
    if (token.startsWith('"')) return JSON.stringify(this.text(JSON.parse(token) as string));
    return this.values.has(token) ? `"${MASK}"` : token;
  }
}

// Encoders disagree on which characters to escape, so each character may take any of its forms.
function spellings(character: string): string {
  if (/[A-Za-z0-9]/.test(character)) return character;
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
  const bytes = [...Buffer.from(character)].map((byte) => byte.toString(16).padStart(2, '0'));
  const forms = [
    bytes.map((byte) => `%${eitherCase(byte)}`).join(''),
    units.map((unit) => `\\\\u${eitherCase(unit)}`).join(''),
  ];
  const jsonEscape = character === '/' ? '\\/' : JSON.stringify(character).slice(1, -1);
  if (jsonEscape !== character) forms.push(jsonEscape.replaceAll('\\', '\\\\'));
  if (character === ' ') forms.push('\\+');
  forms.push(units.map((unit) => `\\u${unit}`).join(''));
  return `(?:${forms.join('|')})`;
}

function eitherCase(hex: string): string {
  return hex.replaceAll(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
