import { outputFormat } from './write-table';

test('the ending is found in any case, and behind .gz', () => {
  expect(outputFormat('v1.2/OUT.JSONL.GZ')).toEqual({ write: outputFormat('out.jsonl').write, gzipped: true });
  expect(outputFormat('v1.2/out')).toEqual(outputFormat('out.csv'));
});

test.each([
  ['out.json', 'End the name in .jsonl'],
  ['out.parquet', '.parquet files cannot be written'],
  ['out.xlsx.gz', 'compressed already'],
])('%s is refused', (name, message) => {
  expect(() => outputFormat(name)).toThrow(message);
});
