import fc from 'fast-check';
import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { encodeRow, joinBlock } from '../block';
import { ClueFinder } from './clues';
import { Survey } from './survey';

const FAMILIES = [
  ['7', '-12', '1.5', '1.234', '1.000', '1,234', '1,234.50', '1,234,567', '1e3', ' 7', '１２．５'],
  ['7', '12,25', '1,234', '1,000', '1.234', '1.234,50', '1.234.567', '(1,5)', '1\u00a0234,5'],
  ['2025-03-04', '2025-03-04 10:00', '2025-03-04T10:00:00Z', '20250304', '20251399', 20250304, '4 Mar 45'],
  [
    '03/04/2025',
    '13/04/2025',
    '04/13/2025',
    '4/4/2025',
    '03.04.2025',
    '13.4.2025 10:00',
    '03/04/2025 10:00Z',
    '1/2/45',
  ],
];
const ANYWHERE = ['', 'N/A', 'a","b', 'a\\', null, undefined, 1.5, true, { json: '["1,5"]' }];

const column = fc
  .tuple(fc.constantFrom(...FAMILIES, FAMILIES.flat()), fc.subarray(ANYWHERE, { maxLength: 2 }))
  .chain(([family, odd]) => fc.subarray(family, { minLength: 1, maxLength: 4 }).map((some) => [...some, ...odd]));
const tables = fc.tuple(column, column).chain((columns) => {
  const cells = fc.tuple(...columns.map((values) => fc.constantFrom(...values)));
  const ragged = fc.tuple(cells, fc.constantFrom(2, 2, 2, 2, 1, 3)).map(([it, count]) => [...it, ''].slice(0, count));
  return fc.array(ragged, { maxLength: 12, size: 'max' });
});
const kinds = fc.constantFrom('integer', 'real', 'date', 'instant');
const inputs = fc.constantFrom(
  {},
  {},
  { timeZone: 'UTC' },
  { decimalMark: ',' },
  { dateFormat: 'dd/MM/yyyy', timeZone: 'UTC' },
);

const rowsOf = (table) => table.map((cells, i) => ({ number: i + 1, line: i + 2, cells }));

function cluesOf(rows, width, blockRows = 100) {
  const finder = new ClueFinder(width);
  for (let at = 0; at < rows.length; at += blockRows)
    finder.add(joinBlock(rows.slice(at, at + blockRows).map(encodeRow)));
  return finder.clues;
}

test('clues give the conventions or the refusal that all rows give, and as much for later rows to follow', () => {
  const property = fc.property(tables, tables, kinds, kinds, inputs, fc.nat(3), (first, later, a, b, input, size) => {
    const columns = [a, b].map((kind, index) => ({ index, name: `c${index}`, kind }));
    function outcomes(show) {
      let precedents = [];
      const found = [];
      try {
        for (const table of [first, later]) {
          const survey = new Survey(
            columns,
            Input.create(input),
            Layout.create({ watched: true, precedents }),
            'in.csv',
          );
          show(survey, rowsOf(table));
          const conventions = Object.values(survey.decide());
          precedents = [...precedents, ...conventions.flatMap((it) => it.precedents)];
          found.push(conventions.map(({ decimalMark, dayFirst }) => [decimalMark, dayFirst]));
        }
      } catch (error) {
        found.push(error.message);
      }
      return found;
    }
    expect(outcomes((survey, rows) => expect(survey.addClues(cluesOf(rows, 2, size + 1))).toBe(true))).toEqual(
      outcomes((survey, rows) => rows.forEach((row) => row.cells.length <= 2 && survey.add(row))),
    );
  });
  fc.assert(property, { seed: 17, numRuns: 600 });
});

test('common spellings leave a few clues however many rows there are, and text is given up', () => {
  const day = (i) => 1 + Math.floor(i / 80);
  const rows = rowsOf(
    Array.from({ length: 2000 }, (_, i) => [
      String(20_000_000 + i),
      i % 2 ? `1.${100 + (i % 900)},5` : 'N/A',
      `2025-03-04 10:00:${i % 60}`,
      `${day(i)}/03/2025`,
      `${i} Main Street`,
    ]),
  );
  expect(cluesOf(rows, 5).map((clues) => clues?.length)).toEqual([2, 1, 1, 2, undefined]);
});

test.each([
  ['a column that was given up', {}, [null]],
  ['an input with no record', {}, []],
  ["the job's own date format", { dateFormat: 'yyyyMMdd HHmm' }, [[]]],
])('the rows must be read for %s', (_, input, clues) => {
  const survey = new Survey([{ index: 0, name: 'a', kind: 'instant' }], Input.create(input), Layout.create(), 'in.csv');
  expect(survey.addClues(clues)).toBe(false);
});

test('the widest and the longest rows are searched', () => {
  const wide = rowsOf([...Array(3).fill(Array(200).fill('')), Array(200).fill('13/04/2025'), Array(200).fill('1,5')]);
  expect(cluesOf(wide, 200, 1).map(({ length }) => length)).toEqual(Array(200).fill(2));
  expect(cluesOf(rowsOf([['"é'.repeat(1 << 20), '1,5']]), 2)[1]).toEqual([{ number: 1, line: 2, cell: '1,5' }]);
});
