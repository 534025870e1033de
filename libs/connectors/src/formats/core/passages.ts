import { checkRecordLength } from './limits';

export interface Line {
  /** From 1. CR, LF and CRLF each end a line. */
  number: number;
  text: string;
  /** The line end as the file has it, which matters inside a quoted value. */
  end: string;
}

const LINE = /([^\r\n]*)(\r\n|\r|\n|$)/y;

/** Whole lines of a file, to be taken from the front. Only the file's last line may lack its end. */
export class Passage {
  /** The number of the last line. */
  readonly last: number;
  private at = 0;

  /** @param number that of the line to be taken next. */
  constructor(
    readonly text: string,
    public number: number,
  ) {
    this.last = number + countLineEnds(text) - (/[\r\n]/.test(text.at(-1)!) ? 1 : 0);
  }

  get isSpent(): boolean {
    return this.at === this.text.length;
  }

  takeLine(): Line {
    LINE.lastIndex = this.at;
    const match = LINE.exec(this.text)!;
    this.at = LINE.lastIndex;
    return { number: this.number++, text: match[1]!, end: match[2]! };
  }

  takeLines(): Line[] {
    const lines = [];
    while (!this.isSpent) lines.push(this.takeLine());
    return lines;
  }

  /** Takes what a sticky pattern for whole lines matches here, in one piece. */
  takeMatching(lines: RegExp): string {
    lines.lastIndex = this.at;
    if (!lines.test(this.text)) return '';
    const taken = this.text.slice(this.at, (this.at = lines.lastIndex));
    this.number = this.isSpent ? this.last + 1 : this.number + countLineEnds(taken);
    return taken;
  }
}

/** Cuts text anew, at its line ends. `number` is that of its first line. */
export async function* passagesIn(name: string, pieces: AsyncIterable<string>, number = 1): AsyncIterable<Passage> {
  let unfinished = '';
  // A CR at the end of a piece may be the first half of a CRLF.
  let heldReturn = '';
  for await (const next of pieces) {
    const joined = heldReturn + next;
    heldReturn = joined.endsWith('\r') ? '\r' : '';
    const piece = joined.slice(0, joined.length - heldReturn.length);
    const firstEnd = piece.search(/[\r\n]|$/);
    checkRecordLength(name, number, unfinished.length + firstEnd);
    if (firstEnd === piece.length) {
      unfinished += piece;
      continue;
    }
    let end = piece.length;
    while (piece[end - 1] !== '\n' && piece[end - 1] !== '\r') end--;
    const passage = new Passage(unfinished + piece.slice(0, end), number);
    [unfinished, number] = [piece.slice(end), passage.last + 1];
    yield passage;
  }
  if (unfinished || heldReturn) yield new Passage(unfinished + heldReturn, number);
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = -1; (at = text.indexOf('\n', at + 1)) >= 0;) count++;
  for (let at = -1; (at = text.indexOf('\r', at + 1)) >= 0;) if (text[at + 1] !== '\n') count++;
  return count;
}
