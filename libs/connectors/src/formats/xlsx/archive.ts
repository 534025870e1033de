import { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { messageOf, Refusal } from '#platform/errors';
import { bytesOf } from '../../locations/core/read-range';
import { badInput } from '../core/bad-input';
import { checkUnpackedSize, MAX_RECORD_LENGTH, megabytes } from '../core/limits';
import type { Content } from '../core/content';

/** Element names come without their namespace prefix, which differs from one producer to the next. */
export interface XmlVisitor {
  open?(element: string, attributes: Record<string, string>): void;
  text?(text: string): void;
  close?(element: string): void;
}

/** The zip archive of XML parts that a workbook is. Its libraries load only when one is opened. */
export class Archive {
  private constructor(
    readonly name: string,
    private readonly zip: ZipFile,
    private readonly parts: Map<string, Entry>,
  ) {}

  static async open({ name, file, size, gzipped }: Content): Promise<Archive> {
    if (gzipped) throw badInput(name, 'a workbook cannot be read through gzip. Unpack it first.');
    const { fromRandomAccessReaderPromise, RandomAccessReader } = await import('yauzl');
    const reader = new (class extends RandomAccessReader {
      override _readStreamForRange = (start: number, end: number) =>
        Readable.from(bytesOf(file, start, end), { objectMode: false });
    })();
    try {
      const zip = await fromRandomAccessReaderPromise(reader, size, { autoClose: false });
      const parts = new Map<string, Entry>();
      for await (const entry of zip.eachEntry()) parts.set(entry.fileName.toLowerCase(), entry);
      // The declared sizes can be trusted: reading a part fails as soon as it outgrows its own.
      const unpacked = [...parts.values()].reduce((sum, part) => sum + part.uncompressedSize, 0);
      checkUnpackedSize(name, size, unpacked);
      return new Archive(name, zip, parts);
    } catch (error) {
      throw damaged(name, error);
    }
  }

  /** Unpacked, in bytes. Undefined if there is no such part. */
  sizeOf(path: string): number | undefined {
    return this.parts.get(path.toLowerCase())?.uncompressedSize;
  }

  async visit(path: string, visitor: XmlVisitor): Promise<void> {
    for await (const _ of this.visitInSteps(path, visitor));
  }

  /** Pauses after each chunk, so that the caller can take what the visitor has gathered. */
  async *visitInSteps(path: string, visitor: XmlVisitor): AsyncIterable<void> {
    const { SaxesParser } = await import('saxes');
    const parser = new SaxesParser();
    const local = (name: string) => name.slice(name.indexOf(':') + 1);
    let sinceTag = 0;
    parser.on('opentag', ({ name, attributes }) => {
      sinceTag = 0;
      visitor.open?.(local(name), attributes);
    });
    parser.on('closetag', ({ name }) => visitor.close?.(local(name)));
    parser.on('text', (text) => visitor.text?.(text));
    parser.on('cdata', (text) => visitor.text?.(text));

    try {
      for await (const text of this.textOf(path)) {
        if ((sinceTag += text.length) > MAX_RECORD_LENGTH) {
          throw badInput(this.name, `a cell is longer than the limit of ${megabytes(MAX_RECORD_LENGTH)}.`);
        }
        parser.write(text);
        yield;
      }
      parser.close();
    } catch (error) {
      throw damaged(this.name, error);
    }
  }

  private async *textOf(path: string): AsyncIterable<string> {
    const part = this.parts.get(path.toLowerCase());
    if (!part) throw new Error(`${path} is missing`);
    const chunks: AsyncIterable<Buffer> = await this.zip.openReadStreamPromise(part);
    const decoder = new TextDecoder('utf-8', { fatal: true });
    let checksum = 0;
    for await (const chunk of chunks) {
      checksum = crc32(chunk, checksum);
      yield decoder.decode(chunk, { stream: true });
    }
    if (checksum !== part.crc32) throw new Error(`${path} fails its checksum`);
  }
}

function damaged(name: string, error: unknown): Error {
  return error instanceof Refusal ? error : badInput(name, `the workbook is damaged (${messageOf(error)}).`, error);
}
