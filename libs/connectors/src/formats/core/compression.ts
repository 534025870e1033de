import { pipeline, Readable, type PassThrough } from 'node:stream';
import { createGzip } from 'node:zlib';

type Content = Iterable<Uint8Array | string> | AsyncIterable<Uint8Array | string>;

const BLOCK_BYTES = 64 * 1024;

export async function* gzip(content: Content): AsyncIterable<Uint8Array> {
  // An error destroys the last stream, and so reaches whoever reads it.
  yield* pipeline(evenBlocks(content), createGzip(), () => {});
}

/** A zip archive of the given files, which records nothing about when or where it was made. */
export async function* zip(files: Record<string, Content>): AsyncIterable<Uint8Array> {
  const { ZipFile } = await import('yazl');
  const archive = new ZipFile();
  const output = archive.outputStream as PassThrough;
  const fail = (error: Error) => output.destroy(error);
  archive.on('error', fail);

  const sources = Object.entries(files).map(([path, content]) => {
    const source = Readable.from(evenBlocks(content), { objectMode: false }).on('error', fail);
    // A DOS timestamp is local time, so a local date gives the same bytes in every zone.
    archive.addReadStream(source, path, { mtime: new Date(2000, 0, 1), forceDosTimestamp: true });
    return source;
  });
  archive.end();
  try {
    yield* output;
  } finally {
    for (const source of sources) source.destroy();
  }
}

/** Deflate's output can depend on how its input is cut, so it is always cut at the same offsets. */
async function* evenBlocks(content: Content): AsyncIterable<Uint8Array> {
  let rest = Buffer.alloc(0);
  for await (const piece of content) {
    rest = Buffer.concat([rest, typeof piece === 'string' ? Buffer.from(piece) : piece]);
    for (; rest.length >= BLOCK_BYTES; rest = rest.subarray(BLOCK_BYTES)) yield rest.subarray(0, BLOCK_BYTES);
  }
  if (rest.length > 0) yield rest;
}
