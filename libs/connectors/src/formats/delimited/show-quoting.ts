import { Char } from '#rows/bytes';

const QUOTE = Buffer.of(Char.Quote);

/**
 * In a single column, one quoted value of several lines looks like rows between two stray quotes. So if the first quoted
 * value is such a one, this quotes the line before it too. Each chunk must consist of whole records.
 */
export async function* showQuoting(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  /** The latest line, for as long as none has had a quote. */
  let held: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (!held) {
      yield chunk;
      continue;
    }
    const bytes: Buffer = Buffer.concat([held, chunk]);
    const opening = bytes.indexOf(QUOTE);
    const bare = opening < 0 ? bytes : bytes.subarray(0, opening);
    const lastLine = bare.subarray(0, -1).lastIndexOf(Char.Newline) + 1;
    held = opening < 0 ? bare.subarray(lastLine) : undefined;
    if (held) yield bare.subarray(0, lastLine);
    else if (opening > 0 && /[\r\n]/.test(bytes.toString('utf8', opening, bytes.indexOf(QUOTE, opening + 1)))) {
      yield Buffer.concat([bare.subarray(0, lastLine), QUOTE, bare.subarray(lastLine, -1), QUOTE]);
      yield bytes.subarray(opening - 1);
    } else yield bytes;
  }
  if (held) yield held;
}
