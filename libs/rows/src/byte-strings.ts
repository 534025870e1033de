/**
 * UTF-8 with one character for each byte. It is made and written out at the speed of copying, which is many times that
 * of decoding, and a pattern that names only ASCII finds in it what it would find in the text.
 */
export type ByteString = string;

const NOT_ASCII = /[\u0080-\uffff]/;

export function toByteString(text: string): ByteString {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;
}

export function fromByteString(bytes: ByteString): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
}

/** The rows of each block. */
export async function* byteStringRows(blocks: AsyncIterable<Buffer>): AsyncGenerator<ByteString[]> {
  for await (const block of blocks) if (block.length > 0) yield block.toString('latin1').split('\n');
}
