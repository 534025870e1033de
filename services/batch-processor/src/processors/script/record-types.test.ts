import { Job } from '#contracts/job';
import { RecordTypes } from './record-types';

const COLUMNS = ['kind', 'a', 'b'];
const recordTypes = {
  Call: { when: 'C', fields: { a: 'INTEGER', b: 'REAL' }, nullable: ['b'] },
  Trailer: { when: 'T', columns: ['kind', 'final'], fields: { final: 'LOGICAL' } },
};
const mixed = new RecordTypes(Job.create({ script: { recordTypes, recordTypeColumn: 'kind' } }), COLUMNS);

test('each row is converted to its type', () => {
  expect(mixed.convert(['C', '12', '0.5'])).toEqual([0, 'C', 12, 0.5]);
  expect(mixed.convert([' C', '12', ''])).toEqual([0, 'C', 12, null]);
  expect(mixed.convert(['T', 'true', ''])).toEqual([1, 'T', true]);
});

test.each([
  [['X', '1', '2'], '"X" is none of C, T'],
  [['C', '', '2'], 'Column "a" is empty'],
  [['C', '9007199254740993', '2'], 'too large'],
  [['T', 'true', 'more'], '3 values for 2 columns'],
])('%j is rejected', (cells, reason) => {
  expect(() => mixed.convert(cells)).toThrow(reason);
});

test('nested JSON arrives as values, and a number that would lose digits as text', () => {
  const cells = [{ json: '{"a":[1.50]}' }, { json: '12345678901234567890' }, null];
  expect(new RecordTypes(Job.create(), COLUMNS).convert(cells)).toEqual([
    0,
    { a: [1.5] },
    '12345678901234567890',
    null,
  ]);
});

test('several types need a column that tells them apart', () => {
  expect(() => new RecordTypes(Job.create({ script: { recordTypes } }), COLUMNS)).toThrow('recordTypeColumn');
});
