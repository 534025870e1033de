import fc from 'fast-check';
import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { encodeRow } from '#rows/block';
import { plainRowReader } from './plain-rows';
import { rowConverter } from './row-converter';
import { fillersOf } from './fillers';
import { surveyValues } from './survey-values';

const USUAL = {
  text: ['Ely', 'é😀', 'a,b]', '7'],
  integer: ['7', '-12', '007'],
  real: ['1.5', '-0.25', '3'],
  decimal: ['1,5', '12,25', '3', '1.5'],
  date: ['2025-03-04', '2025-12-31'],
  timestamp: ['2025-03-04 10:00:00', '2025-03-04 10:00:00.120'],
  instant: ['2025-03-04T10:00:00Z'],
  boolean: ['true', '0'],
};
const ODD = [
  ['', ' ', ' 7', '1.000', '1,234', '1.234', '1e3', '9'.repeat(19), '7\n'],
  ['2025-02-29', '03/04/2025', '13/04/2025', '04/13/2025', '2025-03-04 10:00:00.000'],
  ['a","b', 'a\\', 'a\tb', '\0', '\ud800', null, 1.5, true, { json: '[1]' }],
].flat();

const cellFor = (kind) =>
  fc.oneof(
    { arbitrary: fc.constantFrom(...USUAL[kind]), weight: 5 },
    { arbitrary: fc.constantFrom(...ODD), weight: 1 },
  );
const tables = fc.array(fc.constantFrom(...Object.keys(USUAL)), { minLength: 1, maxLength: 3 }).chain((kinds) =>
  fc.record({
    kinds: fc.constant(kinds),
    cells: fc.array(fc.tuple(...kinds.map(cellFor)), { maxLength: 12 }),
    mapping: fc.constantFrom({}, {}, {}, { extra: 'c0' }, { extra: 'No. {c0}' }),
    extraKind: fc.constantFrom(...Object.keys(USUAL)),
    input: fc.constantFrom({}, {}, { decimalMark: ',' }, { dateFormat: 'dd/MM/yyyy' }, { timeZone: 'Europe/Oslo' }),
  }),
);

/** The columns are filled in the reverse of the fields' order. */
function loadOf({ kinds, cells, mapping = {}, extraKind, input = {} }) {
  const destination = { fields: kinds.map((_, i) => `c${i}`), mapping };
  const assignments = fillersOf(destination, new Map())
    .map((source, i) => ({
      source,
      emptyIsNull: i % 2 === 0,
      column: { name: source.column, kind: source.setting ? extraKind : kinds[source.field.index] },
    }))
    .reverse();
  return {
    load: { source: { name: 'in.csv', input: Input.create(input), layout: Layout.create() } },
    placement: { destination, assignments },
    rows: cells.map((row, i) => ({ number: i + 1, line: i + 2, cells: row })),
  };
}

test('a row that is read as plain gets the values that converting it would give', () => {
  let plainRows = 0;
  fc.assert(
    fc.property(tables, fc.constantFrom('', '.', ','), (table, decimalMark) => {
      const { load, placement, rows } = loadOf(table);
      const conventions = { c0: { decimalMark }, c1: { decimalMark } };
      const readPlain = plainRowReader(load, placement, conventions);
      const convert = rowConverter(load, placement, conventions);
      for (const { cells, ...place } of rows) {
        const plain = readPlain(encodeRow({ ...place, cells }));
        if (!plain) continue;
        plainRows++;
        expect(plain).toEqual({ ...place, values: convert(cells) });
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(plainRows).toBeGreaterThan(1000);
});

test('a survey that passes over old news ends as one of every row, with the same conventions or the same refusal', async () => {
  await fc.assert(
    fc.asyncProperty(tables, fc.integer({ min: 1, max: 4 }), async (table, pageSize) => {
      const { load, placement, rows } = loadOf(table);
      const pages = [];
      while (rows.length > 0) pages.push(rows.splice(0, pageSize).map(encodeRow));
      const survey = (given) =>
        surveyValues(load, { ...placement, destination: { ...placement.destination, rows: () => given } }).catch(
          String,
        );
      // After a space, no row looks like old news.
      const disguised = pages.map((page) => page.map((row) => row.replace(',', ', ')));
      expect(await survey(pages)).toEqual(await survey(disguised));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  ['too few cells', ['text', 'text'], ['a']],
  ['too many cells', ['text'], ['a', 'b']],
  ['thousands of columns', Array(16_000).fill('date'), Array(16_000).fill('2025-03-04')],
])('a row with %s is left to the converters', (_, kinds, cells) => {
  const { load, placement, rows } = loadOf({ kinds, cells: [cells] });
  expect(plainRowReader(load, placement, {})(encodeRow(rows[0]))).toBeUndefined();
});

test.each([
  ['the most columns', Array(200).fill('instant'), Array(200).fill('2025-03-04T10:00:00Z')],
  ['a huge cell', ['text'], ['é😀'.repeat(10 << 20)]],
])('a plain row may have %s', (_, kinds, cells) => {
  const { load, placement, rows } = loadOf({ kinds, cells: [cells] });
  expect(plainRowReader(load, placement, {})(encodeRow(rows[0])).values).toHaveLength(kinds.length);
});
