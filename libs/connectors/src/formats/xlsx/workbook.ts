import { posix } from 'node:path';
import { badInput } from '../core/bad-input';
import { MAX_SHARED_TEXT_BYTES, megabytes } from '../core/limits';
import type { Archive } from './archive';
import { CellText } from './cell-text';
import { numberReader, type NumberReader } from './numbers';

export interface Sheet {
  name: string;
  path: string;
  hidden: boolean;
}

/** What is needed to make sense of a sheet's cells. */
export interface Workbook {
  archive: Archive;
  sheets: Sheet[];
  sharedTexts: string[];
  /** By the index of a cell's style. */
  numberReaders: NumberReader[];
  /** Whether its writer has left the formulas for a spreadsheet to calculate. */
  awaitsCalculation: boolean;
}

interface Relationship {
  id: string;
  type: string;
  path: string;
}

export async function openWorkbook(archive: Archive): Promise<Workbook> {
  const main = pathOf('officeDocument', await relationshipsOf(archive, ''));
  if (!main || !/workbook[^/]*\.xml$/i.test(main)) {
    throw badInput(archive.name, 'this zip archive is not an .xlsx workbook. Unpack it, or save it as .xlsx or .csv.');
  }
  const related = await relationshipsOf(archive, main);
  const sheets: Sheet[] = [];
  let from1904 = false;
  let awaitsCalculation = false;
  await archive.visit(main, {
    open(element, attributes) {
      if (element === 'workbookPr') from1904 ||= isTrue(attributes.date1904);
      if (element === 'calcPr') awaitsCalculation = isTrue(attributes.fullCalcOnLoad);
      if (element !== 'sheet') return;
      const { name = '', state = 'visible' } = attributes;
      const id = Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1];
      const part = related.find((other) => other.id === id);
      if (part?.type === 'worksheet') sheets.push({ name, path: part.path, hidden: state !== 'visible' });
    },
  });
  return {
    archive,
    sheets,
    sharedTexts: await sharedTextsOf(archive, pathOf('sharedStrings', related)),
    numberReaders: await numberReadersOf(archive, pathOf('styles', related), from1904),
    awaitsCalculation,
  };
}

function isTrue(attribute: string | undefined): boolean {
  return attribute === '1' || attribute === 'true';
}

function pathOf(type: string, relationships: Relationship[]): string | undefined {
  return relationships.find((relationship) => relationship.type === type)?.path;
}

async function relationshipsOf(archive: Archive, part: string): Promise<Relationship[]> {
  const { dir, base } = posix.parse(part);
  const path = posix.join(dir, '_rels', `${base}.rels`);
  const relationships: Relationship[] = [];
  if (archive.sizeOf(path) === undefined) return relationships;
  await archive.visit(path, {
    open(element, { Id: id = '', Type = '', Target = '' }) {
      if (element !== 'Relationship') return;
      relationships.push({ id, type: posix.basename(Type), path: posix.resolve('/', dir, Target).slice(1) });
    },
  });
  return relationships;
}

async function sharedTextsOf(archive: Archive, path: string | undefined): Promise<string[]> {
  const size = path && archive.sizeOf(path);
  if (!size) return [];
  if (size > MAX_SHARED_TEXT_BYTES) {
    const limit = megabytes(MAX_SHARED_TEXT_BYTES);
    throw badInput(archive.name, `the workbook has more text than the limit of ${limit}. Save it as .csv.`);
  }
  const texts: string[] = [];
  const content = new CellText();
  await archive.visit(path, {
    open: (element) => content.open(element),
    text: (text) => content.add(text),
    close: (element) => (element === 'si' ? texts.push(content.take() ?? '') : content.close(element)),
  });
  return texts;
}

async function numberReadersOf(archive: Archive, path: string | undefined, from1904: boolean): Promise<NumberReader[]> {
  if (!path || !archive.sizeOf(path)) return [];
  const codes = new Map<number, string>();
  const readers: NumberReader[] = [];
  // Other sections have elements of the same names, for named styles and conditional formats.
  let section = '';
  await archive.visit(path, {
    open(element, { numFmtId, formatCode = '' }) {
      const id = Number(numFmtId ?? 0);
      if (element === 'numFmts' || element === 'cellXfs') section = element;
      if (section === 'numFmts' && element === 'numFmt') codes.set(id, formatCode);
      if (section === 'cellXfs' && element === 'xf') readers.push(numberReader(codes.get(id) ?? id, from1904));
    },
    close(element) {
      if (element === section) section = '';
    },
  });
  return readers;
}
