import { buffer } from 'node:stream/consumers';
import { zip } from '../core/compression';
import { read, refusal } from '../fixtures/read';

const relationships = (...parts) => [
  '<Relationships>',
  ...parts.map(([type, path]) => `<Relationship Id="${path}" Type="urn:types/${type}" Target="${path}"/>`),
  '</Relationships>',
];

/** Sheets are given by name, as the XML of their rows. One named "Hidden" is. */
function workbook(sheets, calculation = '') {
  const names = Object.keys(sheets);
  const state = (name) => (name === 'Hidden' ? 'hidden' : 'visible');
  return buffer(
    zip({
      ...Object.fromEntries(names.map((name) => [`xl/${name}.xml`, [`<x:sheetData>${sheets[name]}</x:sheetData>`]])),
      '_rels/.rels': relationships(['officeDocument', '/xl/workbook.xml']),
      'xl/_rels/workbook.xml.rels': relationships(
        ['sharedStrings', 'texts.xml'],
        ['styles', 'styles.xml'],
        ...names.map((name) => ['worksheet', `${name}.xml`]),
      ),
      'xl/workbook.xml': [
        '<workbook><sheets>',
        ...names.map((name) => `<sheet name="${name}" state="${state(name)}" r:id="${name}.xml"/>`),
        `</sheets><calcPr ${calculation}/></workbook>`,
      ],
      'xl/texts.xml': ['<sst><si><r><t>A &amp;</t></r> <r><t> B_x000D_</t></r><rPh><t>ei</t></rPh></si></sst>'],
      'xl/styles.xml': [
        '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="d.m.yy"/></numFmts>',
        '<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164"/></cellXfs></styleSheet>',
      ],
    }),
  );
}

const text = (value) => `<c t="str"><v>${value}</v></c>`;
const number = (value) => `<c><v>${value}</v></c>`;
const row = (...cells) => `<row>${cells.join('')}</row>`;
const column = (name, cell) => row(text(name)) + row(cell);

test.each([
  ['shared text', '<c t="s"><v>0</v></c>', 'A & B\r'],
  ['a number', number('1.1000000000000001'), 1.1],
  ['a date', '<c s="1"><v>45322</v></c>', '2024-01-31'],
  ['a boolean', '<c t="b"><v>0</v></c>', false],
  ["a formula's result", '<c><f>1+2</f><v>3</v></c>', 3],
  ['an error', '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', '#DIV/0!'],
])('a cell gives %s', async (_, cell, value) => {
  expect((await read(await workbook({ Data: column('a', cell) }))).rows).toEqual([[value]]);
});

test('a table is found below a title and beside a margin, and its gaps have no value', async () => {
  const Data = [
    row(text('Sales')),
    `<row r="3"><c r="B3" t="str"><v>id</v></c>${text('note')}${text('amount')}</row>`,
    row('<c r="B4"><v>1</v></c><c r="D4"><v>5</v></c>'),
    row(text(''), '<c s="1"/>'),
    row('<c r="B6"><v>2</v></c>'),
  ].join('');
  expect(await read(await workbook({ Data }))).toMatchObject({
    fields: ['id', 'note', 'amount'],
    rows: [
      [1, undefined, 5],
      [2, undefined, undefined],
    ],
    lines: [4, 6],
    layout: { format: 'XLSX', headerLine: 3 },
  });
});

test('empty and hidden sheets are passed over', async () => {
  const bytes = await workbook({ Empty: '', Hidden: column('a', number(1)), Data: column('b', number(2)) });
  expect((await read(bytes)).fields).toEqual(['b']);
});

test('several sheets with data need the setting', async () => {
  const bytes = await workbook({ May: column('a', number(1)), June: column('b', number(2)) });
  expect(await refusal(bytes)).toContain('Set input.sheet to one of "May", "June"');
  expect(await refusal(bytes, { sheet: 'July' })).toContain('there is no sheet "July"');
  expect((await read(bytes, { sheet: 'June' })).rows).toEqual([[2]]);
});

test('a formula that was never calculated is refused', async () => {
  const bytes = await workbook({ Data: column('a', '<c><f>1+2</f><v/></c>') });
  expect(await refusal(bytes)).toContain('line 2: column 1 has a formula with no result');
});

test('damage and other archives are refused', async () => {
  expect(await refusal((await workbook({ Data: '' })).subarray(0, -30))).toContain('the workbook is damaged');
  expect(await refusal(await workbook({ Data: '<row>' }))).toContain('the workbook is damaged');
  expect(await refusal(await buffer(zip({ 'a.csv': ['id\n'] })))).toContain('not an .xlsx workbook');
});

test('the layout says which columns have dates', async () => {
  const sheet = row(text('day'), text('days')) + row('<c s="1"><v>45322</v></c>', number(45322));
  expect((await read(await workbook({ sheet }))).layout.columnTypes).toEqual({ day: 'DATE' });
});

test('a formula that gives 0 is refused only where the workbook is yet to be calculated', async () => {
  const total = (value) => ({ Sheet: column('total', `<c><f>B2*C2</f><v>${value}</v></c>`) });
  expect(await refusal(await workbook(total(0), 'fullCalcOnLoad="1"'))).toMatch(
    /line 2: column 1 .*yet to be calculated/,
  );
  expect((await read(await workbook(total(30), 'fullCalcOnLoad="1"'))).rows).toEqual([[30]]);
  expect((await read(await workbook(total(0)))).rows).toEqual([[0]]);
});
