import { quoted } from '#rows/values/value-error';
import { badLine } from '../core/bad-input';
import { checkRecordLength } from '../core/limits';
import type { ObjectText } from './read-objects';

const [QUOTE, BACKSLASH, NEWLINE, OPEN_BRACE, CLOSE_BRACE] = Buffer.from('"\\\n{}') as unknown as number[];

/** What may come next outside an object, and what is expected after that. */
const GRAMMAR = {
  start: { '[': 'first' },
  first: { '{': 'separator', ']': 'end' },
  item: { '{': 'separator' },
  separator: { ',': 'item', ']': 'end' },
  end: {},
} as const;
type Expected = keyof typeof GRAMMAR;

const COMPLAINTS: Record<Expected, string> = {
  start: 'the file must start with "["',
  first: 'each item of the array must be an object',
  item: 'each item of the array must be an object',
  separator: 'a comma or "]" must follow an object',
  end: 'nothing may follow the array',
};

/** Cuts the text of a JSON array into its objects, whose insides are left for a parser to check. */
export class ArrayItems {
  private expected: Expected = 'start';
  private line = 1;
  /** The object that is not closed yet, with its text from earlier pieces. */
  private open: ObjectText | undefined;
  private depth = 0;
  private inString = false;
  private escaped = false;

  constructor(private readonly name: string) {}

  /** The objects that end in this piece. */
  take(piece: string): ObjectText[] {
    const objects: ObjectText[] = [];
    for (let at = 0; at < piece.length;) {
      if (!this.open) {
        at = this.passPunctuation(piece, at);
        continue;
      }
      const end = this.endOfObject(piece, at);
      this.open.text += piece.slice(at, end);
      checkRecordLength(this.name, this.open.number, this.open.text.length);
      at = end;
      if (this.depth > 0) continue;
      objects.push(this.open);
      this.open = undefined;
    }
    return objects;
  }

  finish(): void {
    if (this.expected === 'end') return;
    throw badLine(
      this.name,
      this.open?.number ?? this.line,
      `the file ends inside ${this.open ? 'the object that starts here' : 'its array'}, as if it was cut short.`,
    );
  }

  private passPunctuation(piece: string, at: number): number {
    const mark = piece[at]!;
    if (mark === '\n') this.line++;
    if (' \t\r\n'.includes(mark)) return at + 1;
    const next = (GRAMMAR[this.expected] as Record<string, Expected>)[mark];
    if (!next)
      throw badLine(
        this.name,
        this.line,
        `${COMPLAINTS[this.expected]}, but here is ${quoted(piece.slice(at, at + 61).split('\n')[0]!)}.`,
      );
    this.expected = next;
    if (mark !== '{') return at + 1;
    this.open = { number: this.line, text: '' };
    return at;
  }

  /** Just past the closing brace, or the end of the piece. */
  private endOfObject(piece: string, at: number): number {
    while (at < piece.length) {
      const code = piece.charCodeAt(at++);
      if (this.escaped) this.escaped = false;
      else if (code === QUOTE) this.inString = !this.inString;
      else if (this.inString) this.escaped = code === BACKSLASH;
      else if (code === NEWLINE) this.line++;
      else if (code === OPEN_BRACE) this.depth++;
      else if (code === CLOSE_BRACE && --this.depth === 0) break;
    }
    return at;
  }
}
