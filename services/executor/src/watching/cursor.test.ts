import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OF_NO_BYTES } from '#connectors/growing/checksum';
import { locationOf } from '#connectors/locations/locations';
import { bytesTaken, continues, decodeCursor } from './cursor';

const folder = mkdtempSync(join(tmpdir(), 'rowcall-cursor-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('an edit in the middle of a long file is noticed once that has grown by a twentieth', async () => {
  const path = join(folder, 'long.csv');
  const bytes = 80_000_000;
  writeFileSync(path, '');
  truncateSync(path, bytes);
  await using file = await locationOf(path).open(path);
  const taken = await bytesTaken(file, { bytes, lines: 1, rows: 1 }, OF_NO_BYTES);
  const cursor = { ...decodeCursor(Buffer.alloc(0)), ...taken };

  truncateSync(path, bytes * 1.05);
  expect(await continues(file, cursor)).toBe(true);
  await using writer = await open(path, 'r+');
  await writer.write('x', bytes / 2);
  expect(await continues(file, cursor)).toBe(false);
});
