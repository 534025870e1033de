import { Layout } from '#contracts/dataset';
import type { Input } from '#contracts/job';
import { badInput } from '../core/bad-input';
import { readGrid } from '../grid/read-grid';
import type { Format } from '../core/format';
import { mapRecords, type InputTable } from '../core/table';
import type { Content } from '../core/content';
import { Archive } from './archive';
import { entriesOf } from './sheet';
import { openWorkbook, type Sheet, type Workbook } from './workbook';
import { workbookBytes } from './write-workbook';

const DATE = /^\d{4}-\d\d-\d\d(?:T|$)/;

export const xlsx: Format = {
  name: 'XLSX',
  title: 'Excel workbook',
  recognizes: ({ start }) => start.startsWith('PK\x03\x04'),
  read: readWorkbook,
  isCompressed: true,
  writers: { '.xlsx': workbookBytes },
};

async function readWorkbook(content: Content, settings: Input): Promise<InputTable> {
  const workbook = await openWorkbook(await Archive.open(content));
  const sheet = settings.sheet ? namedSheet(workbook, settings.sheet) : await onlySheet(workbook);
  const entries = () => entriesOf(workbook, sheet, settings.comment);
  return notingDates(
    await readGrid({ name: content.name, layout: Layout.create({ format: 'XLSX' }), entries }, settings),
  );
}

/** A date is given as text, so the layout has to say which columns have any. */
function notingDates(table: InputTable): InputTable {
  const dated = new Set<number>();
  const noting = mapRecords(table, (page) => {
    for (const { cells } of page)
      cells.forEach((cell, i) => typeof cell === 'string' && DATE.test(cell) && dated.add(i));
    return page;
  });
  const types = () => table.fields.filter((_, i) => dated.has(i)).map((field) => [field, 'DATE'] as const);
  return { ...noting, layout: () => ({ ...table.layout(), columnTypes: Object.fromEntries(types()) }) };
}

function namedSheet({ archive, sheets }: Workbook, name: string): Sheet {
  const sheet = sheets.find((other) => other.name.toLowerCase() === name.toLowerCase());
  if (!sheet) throw badInput(archive.name, `there is no sheet "${name}". Set input.sheet to one of ${list(sheets)}.`);
  return sheet;
}

/** Empty and hidden sheets do not count, since whoever saved the workbook sees no data in them. */
async function onlySheet(workbook: Workbook): Promise<Sheet> {
  const { archive, sheets } = workbook;
  const visible = sheets.filter(({ hidden }) => !hidden);
  const filled: Sheet[] = [];
  for (const sheet of visible) if (visible.length === 1 || (await hasRows(workbook, sheet))) filled.push(sheet);
  if (filled.length > 1) {
    throw badInput(archive.name, `several sheets have data. Set input.sheet to one of ${list(filled)}.`);
  }
  const sheet = filled[0] ?? visible[0];
  if (!sheet) throw badInput(archive.name, 'the workbook shows no sheet with cells.');
  return sheet;
}

async function hasRows(workbook: Workbook, sheet: Sheet): Promise<boolean> {
  for await (const entries of entriesOf(workbook, sheet)) if (entries.some(({ kind }) => kind === 'row')) return true;
  return false;
}

function list(sheets: Sheet[]): string {
  return sheets.map(({ name }) => `"${name}"`).join(', ');
}
