import { brotliDecompressSync, crc32, gunzipSync } from 'node:zlib';
import type { ColumnMetaData, Compressors, DecodedArray, SchemaTree } from 'hyparquet';
import { decompressLz4, decompressLz4Raw, decompressZstd } from 'hyparquet-compressors';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert, DEFAULT_PARSERS } from 'hyparquet/src/convert.js';

/** Snappy is built into the library. None gives more bytes than the page declares. */
export const COMPRESSORS: Compressors = {
  GZIP: (bytes, length) => gunzipSync(bytes, { maxOutputLength: length || 1 }),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, { maxOutputLength: length || 1 }),
  ZSTD: (bytes, length) => decompressZstd(bytes, new Uint8Array(length)),
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

/** The library converts INT96 even without an annotation, so this keeps its nanoseconds. */
export const PARSERS = { ...DEFAULT_PARSERS, timestampFromNanoseconds: (nanos: bigint) => nanos };

export type Page = ReturnType<typeof readPage> & { data: DecodedArray };

/** The schema without annotations, so that the library gives values as they are stored, and with places for names. */
export function bareTree({ element, children, count }: SchemaTree, path: string[] = []): SchemaTree {
  const { type, type_length, repetition_type, num_children } = element;
  return {
    element: { name: path.at(-1) ?? '', type, type_length, repetition_type, num_children },
    children: children.map((child, i) => bareTree(child, [...path, String(i)])),
    count,
    path,
  };
}

/** Decodes one column of one row group, a page at a time. `schemaPath` leads from the bare root to the column. */
export function* pagesOf(bytes: Buffer, chunk: ColumnMetaData, schemaPath: SchemaTree[]): Generator<Page> {
  const { element, path: pathInSchema } = schemaPath.at(-1)!;
  const { type, codec } = chunk;
  const decoder = {
    pathInSchema,
    element,
    schemaPath,
    type,
    codec,
    parsers: PARSERS,
    compressors: COMPRESSORS,
    utf8: false,
  };
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  let dictionary: DecodedArray | undefined;
  let [valuesLeft, bytesLeft] = [Number(chunk.num_values), Number(chunk.total_uncompressed_size)];

  while (valuesLeft > 0) {
    const header = parquetHeader(reader);
    const stored = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    valuesLeft -= (header.data_page_header ?? header.data_page_header_v2)?.num_values ?? 0;
    bytesLeft -= header.uncompressed_page_size;
    // The limits were checked against what the footer declares.
    const overruns =
      valuesLeft < 0 ||
      bytesLeft < 0 ||
      (header.dictionary_page_header?.num_values ?? 0) > header.uncompressed_page_size * 8;
    if (overruns || stored.length !== header.compressed_page_size)
      throw new Error('a page is not of the declared size');
    if (header.crc !== undefined && crc32(stored) !== header.crc >>> 0) throw new Error('a page fails its checksum');

    const page = readPage(reader, header, decoder, dictionary, 0) as Page;
    if (header.type === 'DICTIONARY_PAGE') dictionary = convert(page.data, decoder);
    else yield page;
  }
}
