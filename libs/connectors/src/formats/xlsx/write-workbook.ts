import { InvalidError } from '#platform/errors';
import { cellText, hasNoValue, type Cell } from '#rows/cell';
import { zip } from '../core/compression';
import { spellRows, type TableToWrite } from '../core/table';

const EXCEL = { rows: 1_048_576, columns: 16_384, cellCharacters: 32_767 };

const XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const SPREADSHEET = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const MEDIA_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

/** A workbook of one sheet. Its text is inline, because a table of shared strings would grow with the rows. */
export function workbookBytes(table: TableToWrite, name: string): AsyncIterable<Uint8Array> {
  return zip({
    '[Content_Types].xml': [
      `${XML}<Types xmlns="${SCHEMAS}/package/2006/content-types">`,
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
      '<Default Extension="xml" ContentType="application/xml"/>',
      `<Override PartName="/xl/workbook.xml" ContentType="${MEDIA_TYPE}.sheet.main+xml"/>`,
      `<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${MEDIA_TYPE}.worksheet+xml"/>`,
      '</Types>',
    ],
    '_rels/.rels': relationship('officeDocument', 'xl/workbook.xml'),
    'xl/workbook.xml': [
      `${XML}<workbook xmlns="${SPREADSHEET}" xmlns:r="${RELATIONSHIPS}">`,
      '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
    ],
    'xl/_rels/workbook.xml.rels': relationship('worksheet', 'worksheets/sheet1.xml'),
    'xl/worksheets/sheet1.xml': sheetXml(table, name),
  });
}

function relationship(type: string, target: string): string[] {
  return [
    `${XML}<Relationships xmlns="${SCHEMAS}/package/2006/relationships">`,
    `<Relationship Id="rId1" Type="${RELATIONSHIPS}/${type}" Target="${target}"/></Relationships>`,
  ];
}

async function* sheetXml({ fields, header, blocks }: TableToWrite, name: string): AsyncIterable<Buffer | string> {
  const beyondExcel = (limit: number, what: string) =>
    new InvalidError(`${name}: Excel holds at most ${limit.toLocaleString('en')} ${what}. Write .csv or .jsonl.`);
  let row = 0;

  const rowXml = (cells: Cell[]): string => {
    if (++row > EXCEL.rows) throw beyondExcel(EXCEL.rows, 'rows in a sheet');
    if (cells.length > EXCEL.columns) throw beyondExcel(EXCEL.columns, 'columns');
    const long = cells.findIndex((cell) => cellText(cell).length > EXCEL.cellCharacters);
    if (long >= 0) {
      throw beyondExcel(EXCEL.cellCharacters, `characters in a cell, and "${fields[long]}" in row ${row} has more`);
    }
    // A lone empty text is what tells a row without values from a gap between rows.
    const written = cells.every((cell) => cellText(cell) === '') ? [''] : cells;
    return `<row r="${row}">${written.map((cell, i) => cellXml(cell, columnLetters(i) + row)).join('')}</row>`;
  };

  yield `${XML}<worksheet xmlns="${SPREADSHEET}"><sheetData>`;
  if (header && fields.length > 0) yield rowXml(fields);
  for await (const block of blocks) yield spellRows(block, rowXml);
  yield '</sheetData></worksheet>';
}

function cellXml(cell: Cell, address: string): string {
  if (hasNoValue(cell)) return '';
  if (typeof cell === 'boolean') return `<c r="${address}" t="b"><v>${Number(cell)}</v></c>`;
  const text = cellText(cell);
  if (typeof cell !== 'string' && fitsNumberCell(text)) return `<c r="${address}"><v>${text}</v></c>`;
  return `<c r="${address}" t="inlineStr"><is><t xml:space="preserve">${escaped(text)}</t></is></c>`;
}

/** Excel keeps 15 digits, and would turn the rest of a long identifier into zeros. */
function fitsNumberCell(json: string): boolean {
  return Math.abs(Number(json)) < 1e15;
}

function columnLetters(index: number): string {
  return (index < 26 ? '' : columnLetters(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

/** Characters that XML forbids or normalizes are spelled `_xHHHH_`, and so is the start of text that looks like that. */
function escaped(text: string): string {
  return text
    .replace(/(?![\t\n])[\p{Cc}\uFFFE\uFFFF]|_(?=x[\dA-Fa-f]{4})/gu, (character) => `_x${hex(character)}_`)
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
}

function hex(character: string): string {
  return character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
}
