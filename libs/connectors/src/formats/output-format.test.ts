import { outputFormat } from './write-table';

test('the ending is found in any case, and behind .gz', () => {
  expect(outputFormat('v1.2/OUT.JSONL.GZ')).toEqual({ write: outputFormat('out.jsonl').write, gzipped: true });
  expect(outputFormat('v1.2/out')).toEqual(outputFormat('out.csv'));
});

test.each([
  ['out.avro', '.avro files cannot be written. End the name in one of .csv, .jsonl, .json, .parquet, .xlsx.'],
  ['out.parquet.gz', 'compressed already'],
  ['out.xlsx.gz', 'compressed already'],
])('%s is refused', (name, message) => {
  expect(() => outputFormat(name)).toThrow(message);
});
