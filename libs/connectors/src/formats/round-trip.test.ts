import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { encodeRow, joinBlock } from '#rows/block';
import { guardFormula, isFormula } from '#rows/formulas';
import { read } from './fixtures/read';
import { writeTable } from './write-table';

const PIECES = [
  ',',
  ';',
  '\t',
  '|',
  '^',
  '"',
  '\r',
  '\n',
  '\r\n',
  ' ',
  '#',
  '# ',
  '{',
  '\uFEFF',
  'sep=',
  'a',
  'é',
  '😀',
];
const value = fc.oneof(
  { weight: 8, arbitrary: fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 4 }) },
  { weight: 1, arbitrary: fc.constantFrom('Total', '') },
);
// Names are trimmed when they are read.
const name = value.map((text) => text.trim()).filter((text) => text !== '');
const table = fc.uniqueArray(name, { minLength: 1, maxLength: 4 }).chain((fields) =>
  fc.record({
    fields: fc.constant(fields),
    rows: fc.array(fc.array(value, { minLength: fields.length, maxLength: fields.length }), { maxLength: 6 }),
  }),
);
const chunkBytes = fc.integer({ min: 1, max: 40 });
const RUNS = { seed: 4386, numRuns: 300 };

function write(file, { fields, rows }, header, options) {
  async function* batches() {
    yield joinBlock(rows.map((cells) => encodeRow({ number: 1, line: 1, cells })));
  }
  return buffer(writeTable(file, { fields, header, blocks: { [Symbol.asyncIterator]: batches } }, options));
}

test('delimited text reads back with no settings, wherever its chunks end', async () => {
  const file = fc.constantFrom('out.csv', 'out.tsv', 'out.csv.gz');
  const property = fc.asyncProperty(file, table, chunkBytes, async (name, written, chunkBytes) => {
    expect(await read(await write(name, written, true), { name, chunkBytes })).toMatchObject(written);
  });
  await fc.assert(property, RUNS);
});

test('a single column of addresses and prompts reads back with no settings', async () => {
  const text = fc.constantFrom('PO Box 5', 'Be brief.', '4 High Rd\nLondon', 'Be kind.\r\nSay why.', 'Leeds, UK');
  const property = fc.asyncProperty(fc.array(fc.tuple(text), { maxLength: 4 }), async (rows) => {
    const written = { fields: ['text'], rows };
    expect(await read(await write('out.csv', written, true))).toMatchObject(written);
  });
  await fc.assert(property, RUNS);
});

test('without a header it reads back given its fields', async () => {
  const property = fc.asyncProperty(table, chunkBytes, async (written, chunkBytes) => {
    const fields = written.fields.map((_, i) => `field${i}`);
    const { rows } = await read(await write('out.csv', written, false), { fields, chunkBytes, allowEmpty: true });
    expect(rows).toEqual(written.rows);
  });
  await fc.assert(property, RUNS);
});

test('a file of rejects reads back', async () => {
  const written = {
    fields: ['id', 'amount', '_line', '_code', '_error'],
    rows: [
      ['#7', 'lots', '2', 'INVALID_ARGUMENT', 'amount: "lots" is no number'],
      ['', '', '9', 'BAD_ROW', 'too short;\nsee line 9'],
      ['Total', '5', '12', '404', ''],
    ],
  };
  expect(await read(await write('rejects.csv', written, true))).toMatchObject(written);
});

test('rows like the header or a line of totals read back', async () => {
  const fields = ['id', 'name', 'amount'];
  const written = { fields, rows: [['1', 'a', '3'], fields, ['2', 'b', '4'], ['', 'Total', '7']] };
  expect(await read(await write('out.csv', written, true))).toMatchObject(written);
});

test('formulas are guarded and counted in names and in every cell, unless the file is exact', async () => {
  const piece = fc.constantFrom(...'=+-@a(|!1é,"');
  const text = fc.string({ unit: piece, minLength: 1, maxLength: 4 });
  const rows = fc.array(fc.tuple(text, text), { maxLength: 6 });
  const fields = ['=id', 'name'];
  const property = fc.asyncProperty(fc.constantFrom('out.csv', 'out.tsv'), rows, async (name, some) => {
    // A row like the header has its whole block written a second time.
    const written = { fields, rows: [...some, ...(some.length % 2 ? [fields] : [])] };
    const readBack = async (options) => read(await write(name, written, true, options), { headerLine: 1, dataLine: 2 });
    let count = 0;
    expect(await readBack({ onGuarded: (cells) => (count = cells) })).toMatchObject({
      fields: fields.map(guardFormula),
      rows: written.rows.map((cells) => cells.map(guardFormula)),
    });
    expect(count).toBe([fields, ...written.rows].flat().filter(isFormula).length);
    expect(await readBack({ exact: true })).toMatchObject(written);
  });
  await fc.assert(property, RUNS);
});
