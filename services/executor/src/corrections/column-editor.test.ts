import { Convention } from '#contracts/batch_processor';
import { Input } from '#contracts/job';
import { ColumnEditor } from './column-editor';
import { ColumnSurvey } from './column-types';

const POINT = Convention.create({ decimalMark: '.' });

function corrected(original, saved, convention, code = 'BAD_VALUE') {
  const pair = { original, saved, code };
  const circumstances = {
    saving: 'workbook',
    asTyped: false,
    isDelimited: true,
    usualMark: '.',
    settings: Input.create(),
  } as const;
  return new ColumnEditor([pair], new ColumnSurvey(), circumstances, convention).cellOf(pair);
}

test.each([
  ['1,5', 1.5, '1.5'],
  ['5%', 0.05, '0.05'],
  ['1.23457E+11', 123457000000, '123457000000'],
  ['4. Mai 2025', '2025-05-04', '2025-05-04'],
])('respelling %s is an edit only where it could not be read', (original, saved, edited) => {
  expect(corrected(original, saved, POINT)).toBe(edited);
  expect(corrected(original, saved, undefined)).toBe(original);
  expect(corrected(original, saved, POINT, 'NOT_FOUND')).toBe(original);
});

test.each([
  ['007', 7],
  ['1.50', 1.5],
  ['4 May 2025', '2025-05-04'],
])('%s stays as it was when another value of its row was bad', (original, saved) => {
  expect(corrected(original, saved, POINT)).toBe(original);
});
