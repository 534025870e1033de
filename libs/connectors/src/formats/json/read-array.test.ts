import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { encodeRow, joinBlock } from '#rows/block';
import { cellOf } from '#rows/cell';
import { read, refusal } from '../fixtures/read';
import { writeTable } from '../write-table';

test('numbers are exact, and a row has the line on which it starts', async () => {
  const text =
    '\uFEFF[\r\n  {\r\n    "id": 9007199254740993,\r\n    "2024": 1.50\r\n  },\r\n  {"tags": [1e400]}\r\n]\r\n';
  expect(await read(gzipSync(text), { name: 'export' })).toMatchObject({
    fields: ['id', '2024', 'tags'],
    rows: [
      [{ json: '9007199254740993' }, { json: '1.50' }, undefined],
      [undefined, undefined, { json: '[1e400]' }],
    ],
    lines: [2, 6],
    layout: { format: 'JSON_ARRAY', gzipped: true },
  });
});

test('an array on one line may be longer than a record, and its rows are told apart by their places', async () => {
  const item = JSON.stringify({ text: 'x'.repeat(6 << 20) });
  expect((await read(`[${item},${item},${item}]`)).lines).toEqual([1, 2, 3]);
  expect(await refusal(`[{"text":"${'x'.repeat(17 << 20)}"}]`)).toContain('longer than the limit');
});

test.each([
  ['[{"a":1},\n{"a":', 'line 2: the file ends inside the object'],
  ['[{"a":1}', 'the file ends inside its array'],
  ['[{"a":1},]', 'must be an object'],
  ['[1,2]', 'must be an object, but here is "1,2]"'],
  ['[{"a":1} {"a":2}]', 'a comma or "]" must follow'],
  ['[{"a":1}]\n[{"a":2}]', 'line 2: nothing may follow the array'],
  ['[\n{"a":tru}]', 'line 2: the object that starts with'],
  ['{\n"data": []}', 'jq .data'],
  ['{"data": [\n]}', 'jq .data'],
])('%j is refused', async (text, message) => {
  expect(await refusal(text, { name: 'in.json' })).toContain(message);
});

test('what is written is JSON, and reads back the same wherever chunks end', async () => {
  const value = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'{}[]",\\\né😀') }),
    fc.integer(),
    fc.array(fc.record({ '}': fc.boolean() })),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.record({ a: value, '"{': value }), { maxLength: 4 }),
      fc.integer({ min: 1, max: 9 }),
      async (objects, chunkBytes) => {
        const rows = objects.map((object) => Object.values(object).map(cellOf));
        const blocks = rows.map((cells, i) => joinBlock([encodeRow({ number: i + 1, line: 1, cells })]));
        const bytes = await buffer(writeTable('out.json', { fields: ['a', '"{'], header: true, blocks }));
        expect(JSON.parse(bytes.toString())).toEqual(objects);
        expect((await read(bytes, { chunkBytes })).rows).toEqual(rows);
      },
    ),
    { seed: 21, numRuns: 30 },
  );
});
