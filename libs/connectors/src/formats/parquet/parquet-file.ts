import { parquetMetadataAsync, parquetSchema, type FileMetaData, type RowGroup, type SchemaTree } from 'hyparquet';
import { badInput } from '../core/bad-input';
import type { Content } from '../core/content';
import { checkColumnCount, checkUnpackedSize, megabytes } from '../core/limits';
import { bareTree, COMPRESSORS, pagesOf, type Page } from './column-chunk';

/** A row group's bytes are held in memory, and so are the decoded values of its nested columns. */
const MAX_GROUP_BYTES = 1024 * 1024 * 1024;
const MAX_DECODED_VALUES = 20_000_000;

/** A physical column. */
export interface Leaf {
  node: SchemaTree;
  /** Its place among the chunks of a row group. */
  index: number;
  /** From the root of the bare schema down to it. */
  barePath: SchemaTree[];
}

/** A Parquet file whose footer has been read and held to the limits. */
export class ParquetFile {
  readonly schema: SchemaTree;
  readonly groups: RowGroup[];
  readonly leaves: Leaf[] = [];

  private constructor(
    private readonly content: Content,
    metadata: FileMetaData,
  ) {
    this.schema = parquetSchema(metadata);
    this.groups = metadata.row_groups;
    this.addLeaves(this.schema, [bareTree(this.schema)]);
    checkColumnCount(content.name, 1, this.leaves.length);
    const unpacked = this.groups.reduce((sum, group) => sum + this.checkedSize(group), 0);
    checkUnpackedSize(content.name, content.size, unpacked);
  }

  static async open(content: Content): Promise<ParquetFile> {
    const { name, file, size, gzipped, start } = content;
    if (gzipped) throw badInput(name, 'a Parquet file cannot be read through gzip. Unpack it first.');
    if (start.startsWith('PARE'))
      throw badInput(name, 'encrypted Parquet cannot be read. Write it without encryption.');
    const slice = async (from: number, to = size) => new Uint8Array(await file.read(from, to - from)).buffer;
    // Statistics are of no use here, and the library's parsers can fail on them.
    const parsers = Object.fromEntries(['dateFromDays', 'jsonFromBytes'].map((parser) => [parser, () => undefined]));
    return new ParquetFile(
      content,
      await parquetMetadataAsync({ byteLength: size, slice }, { parsers, geoparquet: false }),
    );
  }

  async pages(group: RowGroup, { index, barePath }: Leaf): Promise<Iterable<Page>> {
    const chunk = group.columns[index]!.meta_data!;
    const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
    return pagesOf(await this.content.file.read(start, Number(chunk.total_compressed_size)), chunk, barePath);
  }

  private addLeaves(node: SchemaTree, barePath: SchemaTree[]): void {
    if (node.element.type) this.leaves.push({ node, index: this.leaves.length, barePath });
    node.children.forEach((child, i) => this.addLeaves(child, [...barePath, barePath.at(-1)!.children[i]!]));
  }

  /** The least that a row group unpacks to, counting a byte for each value. */
  private checkedSize({ columns }: RowGroup): number {
    const refuse = (problem: string) => badInput(this.content.name, problem);
    let [bytes, values, nested] = [0, 0, 0];
    for (const [i, { meta_data: chunk, file_path, crypto_metadata }] of columns.entries()) {
      if (!chunk || crypto_metadata) throw refuse('encrypted columns cannot be read. Write it without encryption.');
      if (file_path) throw refuse(`its columns are kept in other files, such as ${file_path}. Give those instead.`);
      if (!['UNCOMPRESSED', 'SNAPPY', ...Object.keys(COMPRESSORS)].includes(chunk.codec)) {
        throw refuse(`${chunk.codec} compression cannot be read. Write it with Snappy or zstd.`);
      }
      bytes += Math.max(Number(chunk.total_uncompressed_size), Number(chunk.total_compressed_size));
      values += Number(chunk.num_values);
      if (!isFlat(this.leaves[i]!)) nested += Number(chunk.num_values);
    }
    if (bytes > MAX_GROUP_BYTES || nested > MAX_DECODED_VALUES) {
      const limits = `${megabytes(MAX_GROUP_BYTES)}, or ${MAX_DECODED_VALUES.toLocaleString('en')} nested values`;
      throw refuse(`a row group is over the limit of ${limits}. Write it with smaller row groups.`);
    }
    return Math.max(bytes, values);
  }
}

export function isFlat({ node }: Leaf): boolean {
  return node.path.length === 1 && node.element.repetition_type !== 'REPEATED';
}
