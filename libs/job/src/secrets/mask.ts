import { MASK } from '../jobs/credentials';
import type { Cell } from '#rows/cell';

/** Anything shorter turns up in ordinary data by chance, and masking it there would damage results. */
const SHORTEST_SECRET = 6;

/** Older tokens have long expired, and a pattern of them all would grow for as long as the process runs. */
const TOKENS_KEPT = 32;

const JSON_STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const ALPHANUMERIC = /[A-Za-z0-9]/;
const BASE64 = /[A-Za-z0-9+/]{8,}={0,2}/g;

// An escape such as %20 or \n ends in a letter or a digit, and yet is no part of the word after it.
const WORD_START = String.raw`(?<=^|[^A-Za-z0-9]|%[\dA-Fa-f]{2}|\\[bfnrt]|\\u[\dA-Fa-f]{4})`;
const WORD_END = '(?![A-Za-z0-9])';

/** Hides a growing set of values, however a service has escaped them. */
export class Mask {
  /** How many times it has hidden something. */
  hits = 0;
  private readonly values = new Set<string>();
  private readonly tokens: string[] = [];
  private readonly forResults: boolean;
  private pattern: RegExp | undefined;

  /** `forResults` is for a mask whose output is data, not a message. It spares a value inside a longer word. */
  constructor({ forResults = false } = {}) {
    this.forResults = forResults;
  }

  add(value: string): void {
    if (this.values.has(value) || value.length < (this.forResults ? SHORTEST_SECRET : 1)) return;
    this.values.add(value);
    // Longest first, or a value that starts with another would keep its tail.
    const longestFirst = [...this.values].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(longestFirst.map((each) => this.patternOf(each)).join('|'), 'g');
  }

  /** Like `add`, for a value that newer ones keep replacing. */
  addToken(value: string): void {
    if (this.values.has(value)) return;
    if (this.tokens.push(value) > TOKENS_KEPT) this.values.delete(this.tokens.shift()!);
    this.add(value);
  }

  text(text: string): string {
    const { pattern } = this;
    if (!pattern) return text;
    return text
      .replace(pattern, () => this.hit())
      .replace(BASE64, (run) => (Buffer.from(run, 'base64').toString().search(pattern) < 0 ? run : this.hit()));
  }

  /** Like `text`, but JSON stays valid. */
  cell(cell: Cell): Cell {
    if (!this.pattern || cell === null || cell === undefined || typeof cell === 'boolean') return cell;
    if (typeof cell === 'string') return this.text(cell);
    if (typeof cell === 'number') return this.values.has(String(cell)) ? this.hit() : cell;
    return { json: cell.json.replace(JSON_STRING_OR_NUMBER, (token) => this.jsonToken(token)) };
  }

  private jsonToken(token: string): string {
    if (!token.startsWith('"')) return this.values.has(token) ? `"${this.hit()}"` : token;
    const text = token.includes('\\') ? (JSON.parse(token) as string) : token.slice(1, -1);
    const masked = this.text(text);
    return masked === text ? token : JSON.stringify(masked);
  }

  private patternOf(value: string): string {
    const spelled = Array.from(value, spellings).join('');
    if (!this.forResults) return spelled;
    const start = ALPHANUMERIC.test(value.at(0)!) ? WORD_START : '';
    const end = ALPHANUMERIC.test(value.at(-1)!) ? WORD_END : '';
    return start + spelled + end;
  }

  private hit(): string {
    this.hits++;
    return MASK;
  }
}

// Encoders disagree on which characters to escape, so each character may take any of its forms.
function spellings(character: string): string {
  if (ALPHANUMERIC.test(character)) return character;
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
