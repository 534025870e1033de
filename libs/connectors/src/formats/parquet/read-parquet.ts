import { isUtf8 } from 'node:buffer';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { RowGroup, SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { Layout } from '#contracts/dataset';
import { messageOf, Refusal } from '#platform/errors';
import { cellText, type Cell } from '#rows/cell';
import { badInput, badLine } from '../core/bad-input';
import type { Content } from '../core/content';
import { uniqueNames } from '../core/field-names';
import { checkRecordLength, checkUnpackedSize } from '../core/limits';
import type { InputRecord, InputTable } from '../core/table';
import { PARSERS, type Page } from './column-chunk';
import { annotationOf, AS_BASE64, AS_UTF8, leafReader, type LeafReader } from './leaf-values';
import { renderer } from './nested-values';
import { isFlat, ParquetFile, type Leaf } from './parquet-file';

const YIELD_LENGTH = 256 * 1024;
const ASSEMBLED_ROWS = 20_000;
const GROUP_ANNOTATIONS = [undefined, 'LIST', 'MAP', 'MAP_KEY_VALUE'];

/** A row's line is its place in the file. */
export async function readParquet(content: Content): Promise<InputTable> {
  const { name, size } = content;
  const damaged = (error: unknown): never => {
    throw error instanceof Refusal
      ? error
      : badInput(name, `the Parquet file is damaged or cut short (${messageOf(error)}).`, error);
  };
  const file = await ParquetFile.open(content).catch(damaged);
  const readers = await leafReaders(name, file).catch(damaged);
  const columns = file.schema.children.map((node) => ({ node, render: renderer(node, readers), leaves: [] as Leaf[] }));
  for (const leaf of file.leaves) columns[Number(leaf.barePath[1]!.element.name)]!.leaves.push(leaf);
  const fields = uniqueNames(columns.map(({ node }) => node.element.name));
  let [line, unpacked] = [0, 0];

  function cellAt(column: number, values: Iterator<unknown>): Cell {
    const { done, value } = values.next();
    if (done) throw new Error(`the column "${fields[column]}" ends early`);
    try {
      return columns[column]!.render(value);
    } catch (error) {
      throw badLine(
        name,
        line,
        `the value in the column "${fields[column]}" cannot be read (${messageOf(error)}).`,
        error,
      );
    }
  }

  async function* recordsOf(group: RowGroup): AsyncIterable<InputRecord[]> {
    const values: Iterator<unknown>[] = [];
    for (const { leaves } of columns) values.push(await valuesOf(file, group, leaves));
    for (const last = line + Number(group.num_rows); line < last;) {
      const records: InputRecord[] = [];
      for (const full = unpacked + YIELD_LENGTH; line < last && unpacked < full;) {
        line++;
        const cells = values.map((column, i) => cellAt(i, column));
        const length = cells.reduce(
          (sum: number, cell) => sum + (typeof cell === 'number' ? 0 : cellText(cell).length),
          cells.length,
        );
        checkRecordLength(name, line, length);
        unpacked += length;
        records.push({ line, cells });
      }
      // One long value in a dictionary can stand for any number of copies.
      checkUnpackedSize(name, size, unpacked);
      yield records;
      // Nothing else here waits, and a server has other work to attend to.
      await nextTurn();
    }
  }

  async function* records(): AsyncIterable<InputRecord[]> {
    try {
      for (const group of columns.length > 0 ? file.groups : []) yield* recordsOf(group);
    } catch (error) {
      damaged(error);
    }
  }

  const types = columns.flatMap(({ leaves: [leaf] }, i) => {
    const type = isFlat(leaf!) ? readers.get(leaf!.node)!.type : 'JSON';
    return type ? [[fields[i]!, type] as const] : [];
  });
  const layout = Layout.create({ format: 'PARQUET', hasHeader: true, columnTypes: Object.fromEntries(types) });
  return { fields, records: records(), layout: () => layout };
}

async function leafReaders(name: string, file: ParquetFile): Promise<Map<SchemaTree, LeafReader>> {
  const unreadable = ({ path, element }: SchemaTree) =>
    badInput(
      name,
      `the column "${path.join('.')}" holds ${annotationOf(element) ?? 'no values'}, which cannot be read. Write the file without it, or with it as text.`,
    );
  const checkGroups = (node: SchemaTree): void => {
    if (node.element.type) return;
    if (node.children.length === 0 || !GROUP_ANNOTATIONS.includes(annotationOf(node.element))) throw unreadable(node);
    node.children.forEach(checkGroups);
  };
  file.schema.children.forEach(checkGroups);

  const readers = new Map<SchemaTree, LeafReader>();
  for (const leaf of file.leaves) {
    const { element } = leaf.node;
    const isBytes = !annotationOf(element) && element.type!.endsWith('BYTE_ARRAY');
    const reader = isBytes ? ((await holdsText(file, leaf)) ? AS_UTF8 : AS_BASE64) : leafReader(element);
    if (!reader) throw unreadable(leaf.node);
    readers.set(leaf.node, reader);
  }
  return readers;
}

/** Impala and Hive store text as plain bytes. The whole column decides, so that all of its values are read alike. */
async function holdsText(file: ParquetFile, leaf: Leaf): Promise<boolean> {
  for (const group of file.groups) {
    for (const { data } of await file.pages(group, leaf)) {
      if ([...new Set(data as (Uint8Array | null)[])].some((bytes) => bytes && !isUtf8(bytes))) return false;
    }
  }
  return true;
}

/** One value for each row of the group, from the physical columns of one field. */
async function valuesOf(file: ParquetFile, group: RowGroup, leaves: Leaf[]): Promise<Iterator<unknown>> {
  const chunks = await Promise.all(leaves.map((leaf) => file.pages(group, leaf)));
  function* flat() {
    for (const { data } of chunks[0]!) yield* data;
  }
  function* nested() {
    const decoded = new Map(
      leaves.map(({ barePath }, i) => [barePath.at(-1)!.path.join('.'), joined([...chunks[i]!])]),
    );
    for (let row = 0, rows = Number(group.num_rows); row < rows; row += ASSEMBLED_ROWS) {
      yield* assembleColumn(leaves[0]!.barePath[1]!, decoded, PARSERS, row, Math.min(rows, row + ASSEMBLED_ROWS));
    }
  }
  return isFlat(leaves[0]!) ? flat() : nested();
}

function joined(pages: Page[]) {
  const levels = (kind: 'definitionLevels' | 'repetitionLevels') =>
    Buffer.concat(pages.map((page) => Uint8Array.from(page[kind] ?? [])));
  return {
    data: pages.map(({ data }) => data),
    skipped: 0,
    definitionLevels: levels('definitionLevels'),
    repetitionLevels: levels('repetitionLevels'),
  };
}
