import { isUtf8 } from 'node:buffer';
import { markedEncoding } from '#platform/files/byte-order-marks';
import { badInput, badLine } from './bad-input';
import { passagesIn, type Line, type Passage } from './passages';
import type { Content } from './content';

export interface Text {
  name: string;
  gzipped: boolean;
  encoding: string;
  /** The first characters. */
  start: string;
  /** Starts from the beginning each time. */
  passages(): AsyncIterable<Passage>;
  /** For a file that is still being written: told where a record starts that does not end, in place of an error. */
  onUnfinished?: (line: number) => void;
}

type Bytes = Pick<Content, 'name' | 'chunks'>;

/** How files start that people mistake for a readable one, as Latin-1. */
const FOREIGN_FORMATS = {
  '\xD0\xCF\x11\xE0': 'an .xls workbook, or one with a password',
  '%PDF-': 'a PDF document',
  '<?xml': 'an XML document',
  '<!DOCTYPE': 'a web page',
  '<html': 'a web page',
  '\x28\xB5\x2F\xFD': 'compressed with zstd',
  '\xFD7zXZ': 'compressed with xz',
  BZh91AY: 'compressed with bzip2',
};

export function openText(content: Content, label: string): Text {
  const { name, gzipped } = content;
  for (const [signature, format] of Object.entries(FOREIGN_FORMATS)) {
    if (content.start.startsWith(signature))
      throw badInput(name, `this is ${format}. Save it as .csv, .jsonl or .xlsx.`);
  }
  const encoding = encodingOf(content, label);
  const start = new TextDecoder(encoding).decode(Buffer.from(content.start, 'latin1'), { stream: true });
  // UTF-16 without its mark passes for valid UTF-8, with a NUL beside each letter.
  if (start.slice(0, 2).includes('\0')) {
    throw badLine(name, 1, `this is not ${encoding} text. Save it as UTF-8, or set input.encoding, such as utf-16le.`);
  }
  return { name, gzipped, encoding, start, passages: () => passagesOf(content, encoding, 1) };
}

/** The lines of a file, or of a part of it that starts with line number `first`. */
export async function* passagesOf(content: Bytes, encoding: string, first: number): AsyncIterable<Passage> {
  const { name } = content;
  if (encoding !== 'utf-8') return yield* passagesIn(name, inUtf8(decode(content, encoding, first)), first);
  for await (const passage of passagesIn(name, content.chunks(), first)) {
    const { bytes, number } = passage;
    if (!isUtf8(bytes)) {
      const lines = bytes.toString('latin1').split(/\r\n|\r|\n/);
      throw invalidBytes(name, number + lines.findIndex((line) => !isUtf8(Buffer.from(line, 'latin1'))), encoding);
    }
    if (number === first && markedEncoding(bytes.toString('latin1', 0, 3))) passage.at = 3;
    yield passage;
  }
}

async function* inUtf8(pieces: AsyncIterable<string>): AsyncIterable<Buffer> {
  for await (const piece of pieces) yield Buffer.from(piece);
}

export async function* linesOf(text: Text): AsyncIterable<Line[]> {
  for await (const passage of text.passages()) yield passage.takeLines();
}

function encodingOf({ name, start }: Content, label: string): string {
  try {
    const { encoding } = new TextDecoder(label || 'utf-8');
    return markedEncoding(start) ?? encoding;
  } catch (error) {
    throw badInput(name, `input.encoding "${label}" is unknown. Use a label such as utf-8 or windows-1252.`, error);
  }
}

/** The text in pieces that may end anywhere. */
export async function* decode(content: Bytes, encoding: string, first: number): AsyncIterable<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let validBytes = 0;
  try {
    for await (const chunk of content.chunks()) {
      yield decoder.decode(chunk, { stream: true });
      validBytes += chunk.length;
    }
    yield decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw invalidBytes(content.name, first - 1 + (await lineOfInvalidBytes(content, encoding, validBytes)), encoding);
  }
}

function invalidBytes(name: string, line: number, encoding: string): Error {
  const advice = "Set input.encoding to the file's, such as windows-1252.";
  return badLine(name, line, `the bytes are not valid ${encoding}. ${advice}`);
}

/** A decoder does not say where it failed, so the file is decoded again, byte by byte past what is known to be valid. */
async function lineOfInvalidBytes(content: Bytes, encoding: string, validBytes: number): Promise<number> {
  async function* validText(): AsyncIterable<string> {
    const decoder = new TextDecoder(encoding, { fatal: true });
    let offset = 0;
    for await (const chunk of content.chunks()) {
      const step = (offset += chunk.length) <= validBytes ? chunk.length : 1;
      for (let i = 0; i < chunk.length; i += step) {
        try {
          yield decoder.decode(chunk.subarray(i, i + step), { stream: true });
        } catch {
          return;
        }
      }
    }
  }
  let line = 1;
  for await (const passage of passagesIn(content.name, inUtf8(validText()))) {
    line += passage.takeLines().filter(({ end }) => end).length;
  }
  return line;
}
