import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { encodeRow, joinBlock } from '#rows/block';
import { read } from './fixtures/read';
import { writeTable } from './write-table';

const blockOf = (rows) => joinBlock(rows.map((cells) => encodeRow({ number: 1, line: 1, cells })));
async function* batches(rows, size) {
  for (let i = 0; i < rows.length; i += size) yield blockOf(rows.slice(i, i + size));
}
const write = (name, fields, rows, { header = true, size = 1000 } = {}) =>
  buffer(writeTable(name, { fields, header, blocks: { [Symbol.asyncIterator]: () => batches(rows, size) } }));
const noise = (i) => createHash('sha512').update(String(i)).digest('base64');

const FIELDS = ['id', 'note', 'extra'];
const ROWS = [
  [1, 'a,"b"', { json: '9007199254740993' }],
  [false, ' =1+1; ', null],
];
const CSV = 'id,note,extra\n1,"a,""b""",9007199254740993\nfalse, =1+1; ,\n';

test.each([
  ['out.csv', CSV],
  ['out', CSV],
  ['out.txt', CSV],
  ['out.TSV', 'id\tnote\textra\n1\t"a,""b"""\t9007199254740993\nfalse\t =1+1; \t\n'],
  ['out.jsonl', '{"id":1,"note":"a,\\"b\\"","extra":9007199254740993}\n{"id":false,"note":" =1+1; ","extra":null}\n'],
])('%s is written plain or gzipped', async (name, text) => {
  expect(String(await write(name, FIELDS, ROWS))).toBe(text);
  expect(String(gunzipSync(await write(`${name}.gz`, FIELDS, ROWS)))).toBe(text);
});

test('the header can be left out', async () => {
  expect(String(await write('out.csv', ['a', 'b'], [[1, 2]], { header: false }))).toBe('1,2\n');
});

test('a row that would pass for a comment or a blank line is quoted', async () => {
  expect(String(await write('out.csv', ['#'], [['#1'], [''], [null]]))).toBe('"#"\n"#1"\n""\n""\n');
});

test.each([
  ['out.xml', '.jsonl'],
  ['out.xls', '.xlsx'],
  ['out.avro.gz', '.avro files cannot be written'],
  ['out.xlsx.gz', 'compressed already'],
])('the name %s is refused', (name, advice) => {
  expect(() => writeTable(name, { fields: [], header: true, blocks: [] })).toThrow(advice);
});

describe.each(['out.csv', 'out.csv.gz', 'out.xlsx'])('%s', (name) => {
  test('has the same bytes however rows are batched, and whenever', async () => {
    const rows = Array.from({ length: 2000 }, (_, i) => [i, noise(i % 300)]);
    const first = await write(name, ['id', 'note'], rows, { size: 7 });
    jest.useFakeTimers({ now: new Date('2040-05-05'), doNotFake: ['nextTick', 'setImmediate', 'queueMicrotask'] });
    const second = await write(name, ['id', 'note'], rows).finally(() => jest.useRealTimers());
    expect(second.equals(first)).toBe(true);
  });

  test('fails when its rows do', async () => {
    async function* rows() {
      yield blockOf([[1]]);
      throw new Error('store is gone');
    }
    await expect(buffer(writeTable(name, { fields: ['a'], header: true, blocks: rows() }))).rejects.toThrow('is gone');
  });

  test('pulls rows only as bytes are taken, and lets go of them when the reader does', async () => {
    let pulled = 0;
    let release;
    const released = new Promise((resolve) => (release = resolve));
    async function* rows() {
      try {
        while (pulled < 100_000) yield blockOf([[noise(pulled++), 1]]);
      } finally {
        release();
      }
    }
    let taken = 0;
    for await (const chunk of writeTable(name, { fields: ['a', 'b'], header: true, blocks: rows() })) {
      if ((taken += chunk.length) > 50_000) break;
    }
    await released;
    expect(pulled).toBeLessThan(20_000);
  });
});

describe('a workbook', () => {
  test('keeps types, and text as text', async () => {
    const rows = [
      [1.5, '=1+1', true],
      [null, ' 007 <&>\r\n\0_x0041_', { json: '9007199254740993' }],
      [null, null, null],
    ];
    expect(await read(await write('out.xlsx', FIELDS, rows))).toMatchObject({
      fields: FIELDS,
      rows: [rows[0], [undefined, rows[1][1], '9007199254740993'], ['', undefined, undefined]],
    });
  });

  test('has columns past Z', async () => {
    const row = Array.from({ length: 800 }, (_, i) => i);
    const fields = row.map((i) => `c${i}`);
    expect(await read(await write('out.xlsx', fields, [row]))).toMatchObject({ fields, rows: [row] });
  });

  test("refuses what is beyond Excel's limits", async () => {
    await expect(write('out.xlsx', ['a'], [['x'.repeat(32_768)]])).rejects.toThrow(/32,767 characters.*"a" in row 2/);
    await expect(write('out.xlsx', Array(16_385).fill('a'), [])).rejects.toThrow('16,384 columns');
  });
});

test('a row is written the same in bulk as cell by cell', async () => {
  const unit = fc.constantFrom(...'a1,\t"\\[]# é\u2028\n$', 'null', 'Total', 'id', '\uFEFF');
  const cell = fc.oneof(
    { weight: 6, arbitrary: fc.string({ unit, maxLength: 3 }) },
    fc.constantFrom(null, true, false, -1.5e-9, 12, { json: '[1]' }),
  );
  const rows = fc.array(fc.tuple(cell, cell), { maxLength: 12 });
  const property = fc.asyncProperty(fc.constantFrom('out.csv', 'out.tsv'), rows, async (name, rows) => {
    // A block with a row like the header is written cell by cell.
    const oneByOne = String(await write(name, ['id', 'a'], [...rows, ['id', 'a']]));
    expect(String(await write(name, ['id', 'a'], rows))).toBe(oneByOne.replace(/"id"."a"\n$/, ''));
  });
  await fc.assert(property, { seed: 4386, numRuns: 1000 });
});
