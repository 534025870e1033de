import { appendFileSync, mkdtempSync, renameSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Input } from '#contracts/job';
import { read, refusal } from './fixtures/read';
import { expectOnlyGrowth } from '../growing/only-grown';
import { disk } from '../locations/disk/disk';
import { readTable } from './read-table';

const folder = mkdtempSync(join(tmpdir(), 'rowcall-'));
const path = join(folder, 'in.csv');
afterAll(() => rmSync(folder, { recursive: true }));

const rows = (word) => `id,version\n${Array.from({ length: 20_000 }, (_, id) => `${id},${word}\n`).join('')}`;

function write(content) {
  writeFileSync(path, content);
  // Two writes within one tick of the file system's clock would get the same time.
  utimesSync(path, 0, 0);
}

async function versionsRead(content, meanwhile) {
  write(content);
  await using file = await disk.open(path, 'in.csv');
  const versions = new Set();
  for await (const batch of (await readTable(file, Input.create())).records) {
    if (versions.size === 0) meanwhile();
    for (const { cells } of batch) versions.add(cells[1]);
  }
  return [...versions];
}

test.each([
  ['overwritten', rows('old'), () => writeFileSync(path, rows('new'))],
  ['cut', rows('old'), () => truncateSync(path, 100_000)],
  ['still being written', rows('old'), () => appendFileSync(path, '7,new\n')],
  ['overwritten with what cannot be read', rows('old'), () => writeFileSync(path, Buffer.alloc(200_000, 0xff))],
  ['gzipped and overwritten', gzipSync(rows('old')), () => writeFileSync(path, gzipSync(rows('new')))],
])('a file that is %s is refused', async (_, content, meanwhile) => {
  await expect(versionsRead(content, meanwhile)).rejects.toThrow('in.csv: the file changed while it was being read.');
});

test('a file that is replaced by a rename is read as it was', async () => {
  writeFileSync(`${path}.new`, rows('new'));
  expect(await versionsRead(rows('old'), () => renameSync(`${path}.new`, path))).toEqual(['old']);
});

test('a watched file may grow while it is read, but not change', async () => {
  write(rows('old'));
  await using file = await disk.open(path, 'in.csv');
  const check = await expectOnlyGrowth(file, 0);
  appendFileSync(path, '7,new\n');
  await check();
  writeFileSync(path, `${rows('old').replace('\n9999,old', '\n9999,new')}7,new\n`);
  await expect(check()).rejects.toThrow('overwritten');
  truncateSync(path, 100);
  await expect(check()).rejects.toThrow('cut short');
});

test.each([
  ['no bytes', ''],
  ['a byte order mark and a line end', '\uFEFF\r\n'],
  ['nothing, gzipped', gzipSync('')],
])('a file of %s is refused unless allowEmpty is set', async (_, content) => {
  expect(await refusal(content)).toMatch(/is empty.*input\.allowEmpty/);
  expect((await read(content, { allowEmpty: true })).rows).toEqual([]);
});
