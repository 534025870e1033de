import { ByteSource, Char } from '#rows/bytes';
import { checkRecordLength } from './limits';

export interface Line {
  /** From 1. CR, LF and CRLF each end a line. */
  number: number;
  text: string;
  /** The line end as the file has it, which matters inside a quoted value. */
  end: string;
}

/** Whole lines of a file in UTF-8, to be taken from the front. Only the file's last line may lack its end. */
export class Passage extends ByteSource {
  /** @param number that of the line to be taken next. */
  constructor(
    bytes: Buffer,
    public number: number,
  ) {
    super(bytes);
  }

  get isSpent(): boolean {
    return this.at === this.bytes.length;
  }

  takeLine(): Line {
    const text = this.bytes.toString('utf8', this.at, (this.at = lineEnd(this.bytes, this.at)));
    const end = (this.skip(Char.Return) ? '\r' : '') + (this.skip(Char.Newline) ? '\n' : '');
    return { number: this.number++, text, end };
  }

  takeLines(): Line[] {
    const lines = [];
    while (!this.isSpent) lines.push(this.takeLine());
    return lines;
  }
}

/** Cuts UTF-8 anew, at its line ends. `number` is that of its first line. Each passage must be spent before the next. */
export async function* passagesIn(name: string, pieces: AsyncIterable<Buffer>, number = 1): AsyncIterable<Passage> {
  const held: Buffer[] = [];
  /** The characters so far of the line that is not finished. */
  let length = 0;
  for await (const piece of pieces) {
    if (piece.length === 0) continue;
    // A CR at the end of a piece may be the first half of a CRLF, so its line ends only with the next piece.
    const end = Math.max(piece.lastIndexOf(Char.Newline), piece.subarray(0, -1).lastIndexOf(Char.Return)) + 1;
    checkRecordLength(name, number, (length += piece.toString('utf8', 0, lineEnd(piece, 0)).length));
    if (end > 0 || held.at(-1)?.at(-1) === Char.Return) {
      const passage = new Passage(Buffer.concat([...held.splice(0), piece.subarray(0, end)]), number);
      yield passage;
      [number, length] = [passage.number, piece.toString('utf8', end).length];
    }
    if (end < piece.length) held.push(piece.subarray(end));
  }
  if (held.length > 0) yield new Passage(Buffer.concat(held), number);
}

function lineEnd(bytes: Buffer, at: number): number {
  while (at < bytes.length && bytes[at] !== Char.Newline && bytes[at] !== Char.Return) at++;
  return at;
}
