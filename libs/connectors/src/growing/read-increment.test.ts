import fc from 'fast-check';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Input } from '#contracts/job';
import { read as readWhole } from '../formats/fixtures/read';
import { disk } from '../locations/disk/disk';
import { BEGINNING, readIncrement } from './read-increment';

/** A real file. Each `append` returns the records that have become complete, as their line and their cells. */
async function growingFile(name = 'log.csv') {
  const folder = await mkdtemp(join(tmpdir(), 'rowcall-'));
  const real = await open(join(folder, name), 'a+');
  const opened = await disk.open(join(folder, name), name);
  async function read(position, length) {
    const bytes = await opened.read(position, length);
    file.bytesRead += bytes.length;
    return bytes;
  }
  const file = {
    position: BEGINNING,
    async append(bytes, { lastLine = false, maxRows = Infinity } = {}) {
      await real.appendFile(bytes);
      file.bytesRead = 0;
      const increment = await readIncrement({ ...opened, read }, Input.create(), file.position, { lastLine, maxRows });
      const rows = [];
      for await (const batch of increment.records) rows.push(...batch.map(({ line, cells }) => [line, ...cells]));
      Object.assign(file, await increment.end());
      return rows;
    },
    async [Symbol.asyncDispose]() {
      await real.close();
      await opened[Symbol.asyncDispose]();
      await rm(folder, { recursive: true });
    },
  };
  return file;
}

const rowsFrom = (first, count) => Array.from({ length: count }, (_, i) => `${first + i};shop;1,5\n`).join('');

test('new rows are read with the header and dialect of the top, under their own line numbers', async () => {
  await using file = await growingFile();
  expect(await file.append(`Site report\n\nid;name;amount\n${rowsFrom(1, 500)}`)).toHaveLength(500);
  expect(await file.append('\n501;a,b;2,5\n')).toEqual([[505, '501', 'a,b', '2,5']]);
  expect(await file.append('')).toEqual([]);
});

test('a last line with no line end waits, and may get only its line end later', async () => {
  await using file = await growingFile();
  expect(await file.append('id,n\n1,5\n2,6')).toEqual([[2, '1', '5']]);
  expect(file.unfinishedLine).toBe(3);
  expect(await file.append('', { lastLine: true })).toEqual([[3, '2', '6']]);
  expect(await file.append('\r\n3,7\r\n')).toEqual([[4, '3', '7']]);
});

test('a last line that grows after it was taken is refused', async () => {
  await using file = await growingFile();
  await file.append('id,n\n1,5', { lastLine: true });
  await expect(file.append('0\n')).rejects.toThrow('Line 2 has grown since it was taken.');
});

test('a record waits while its quote is open', async () => {
  await using file = await growingFile();
  expect(await file.append('id,note\n1,a\n2,"b\nc\n', { lastLine: true })).toEqual([[2, '1', 'a']]);
  expect(file.unfinishedLine).toBe(3);
  expect(await file.append('d"\n')).toEqual([[3, '2', 'b\nc\nd']]);
});

test('a limit leaves the other rows for the next time', async () => {
  await using file = await growingFile('log.jsonl');
  expect(await file.append('{"a":"x"}\n{"a":"y"}\n', { maxRows: 1 })).toEqual([[1, 'x']]);
  expect(await file.append('')).toEqual([[2, 'y']]);
});

test('an error names the true line', async () => {
  await using file = await growingFile();
  await file.append(`id;name;amount\n${rowsFrom(1, 500)}`);
  await expect(file.append(Buffer.from('501;a;1\n502;\xFF;1\n', 'latin1'))).rejects.toThrow('log.csv, line 503:');
});

test('a gzipped file is taken whole and once', async () => {
  await using file = await growingFile();
  expect(await file.append(gzipSync('id,n\n1,5'))).toEqual([[2, '1', '5']]);
  expect(await file.append('')).toEqual([]);
  await expect(file.append(gzipSync('\n2,6\n'))).rejects.toThrow('can only be taken whole');
});

test('an append reads no more of a large file than of a small one', async () => {
  const costs = [];
  for (const rows of [10_000, 300_000]) {
    await using file = await growingFile();
    await file.append(`id;name;amount\n${rowsFrom(1, rows)}`);
    expect(await file.append(rowsFrom(1, 10))).toHaveLength(10);
    costs.push(file.bytesRead);
  }
  expect(costs[1]).toBe(costs[0]);
});

test('wherever the writer pauses, the increments add up to the whole file', async () => {
  const encoders = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  ];
  const notes = fc.array(fc.constantFrom('plain', 'größer', '"a,b"', '"two\nlines"', 'Ċ上'), { minLength: 1 });
  const pauses = fc.array(fc.integer({ min: 1, max: 900 }));
  const form = [fc.constantFrom('\n', '\r\n', '\r'), fc.constantFrom(...encoders)];
  const property = fc.asyncProperty(notes, pauses, ...form, async (notes, pauses, end, encode) => {
    const lines = Array.from({ length: 230 }, (_, i) => `${i},${notes[i % notes.length]}${end}`);
    const bytes = encode(`id,note${end}${lines.join('')}`);
    await using file = await growingFile();
    const taken = [];
    let written = 0;
    for (const length of [...pauses.map((pause) => pause + 3), Infinity]) {
      taken.push(...(await file.append(bytes.subarray(written, (written += length)))));
    }
    const whole = await readWhole(bytes);
    expect(taken).toEqual(whole.rows.map((cells, i) => [whole.lines[i], ...cells]));
  });
  await fc.assert(property, { numRuns: 60 });
});
