import { outputFormat } from './output-format';

test('the ending is found in any case, and behind .gz', () => {
  expect(outputFormat('v1.2/OUT.JSONL.GZ')).toEqual({ ending: '.jsonl', gzipped: true });
  expect(outputFormat('v1.2/out')).toEqual({ ending: '', gzipped: false });
});

test.each([
  ['out.json', 'End the name in .jsonl'],
  ['out.parquet', '.parquet files cannot be written'],
  ['out.xlsx.gz', 'compressed already'],
])('%s is refused', (name, message) => {
  expect(() => outputFormat(name)).toThrow(message);
});
