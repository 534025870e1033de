import { isBatchFile } from './batch-files';

test.each([
  ['part-{batch}.csv', 'part-12.csv', true],
  ['part-{batch}2024.csv', 'part-122024.csv', true],
  ['{batch}/{batch}.csv', '3/3.csv', true],
  ['{batch}/{batch}.csv', '3/4.csv', false],
  ['part-{batch}2024.csv', 'part-2024.csv', false],
  ['part-{batch}.csv', 'part-01.csv', false],
  ['part-1.csv', 'part-1.csv', false],
])('whether %s stands for %s: %s', (path, file, fits) => {
  expect(isBatchFile(path, file)).toBe(fits);
});
