import { chmodSync, linkSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { Workspace } from '../../../../../test/support/workspace';
import { checkWritable } from '../check-outputs';
import { disk } from './disk';

let work, path;

beforeEach(() => {
  work = new Workspace();
  work.write('out.csv', 'old');
  path = work.path('out.csv');
});
afterEach(() => work.close());

async function* newContent(between = () => {}) {
  yield Buffer.from('ne');
  between();
  yield Buffer.from('w');
}

function refuse() {
  throw new Error('called off');
}

test('the old file stays until the new one is whole, and passes on its mode', async () => {
  chmodSync(path, 0o600);
  let meanwhile;

  await disk.write(
    path,
    newContent(() => (meanwhile = work.read('out.csv'))),
  );

  expect([meanwhile, work.read('out.csv')]).toEqual(['old', 'new']);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readdirSync(work.folder)).toEqual(['out.csv']);
});

test.each([
  ['its content fails', () => disk.write(path, newContent(refuse))],
  ['it is not approved', () => disk.write(path, newContent(), { approve: refuse })],
])('a write leaves no trace if %s', async (_, write) => {
  await expect(write()).rejects.toThrow('called off');

  expect(work.read('out.csv')).toBe('old');
  expect(readdirSync(work.folder)).toEqual(['out.csv']);
});

test.each([
  ['symbolic', symlinkSync],
  ['hard', linkSync],
])('a %s link to the input is not writable', async (_, link) => {
  link(path, work.path('in.csv'));

  await expect(checkWritable(work.path('in.csv'), { input: path })).rejects.toThrow('it is also the input');
});

test('a folder is not writable, nor is a file in a folder that is missing', async () => {
  await expect(checkWritable(work.folder, {})).rejects.toThrow('not a regular file');
  await expect(checkWritable(work.path('gone/out.csv'), {})).rejects.toThrow('no such file or directory');
});
