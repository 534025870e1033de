import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { Input } from '#contracts/job';
import { encodeRow, joinBlock } from '#rows/block';
import { InputBlocks } from '#rows/input-blocks';
import { passagesOf } from '../core/text';
import { PlainRow } from '../grid/plain-rows';
import { writeTable } from '../write-table';
import { entriesOf } from './entries';

const USUAL = ['a', 'bc', '12', 'é', '北', '😀', ' ', ',', '"', '\n', '\r\n'];
const ODD = ['\r', '\t', ';', '\\', '#', '=', '-a(', '\0', '\u00a0', '\uFEFF', 'Total', '(2 rows)', '\n3,4'];
const rarely = (rare, usual) => fc.oneof({ weight: 1, arbitrary: rare }, { weight: 8, arbitrary: usual });
const text = fc.string({ unit: rarely(fc.constantFrom(...ODD), fc.constantFrom(...USUAL)), maxLength: 4 });

/** The entries and their stored bytes. A passage's first line is never taken as plain, so one byte at a time none is. */
async function entries(content, dialect, step) {
  function* chunks() {
    for (let at = 0; at < content.length; at += step) yield content.subarray(at, at + step);
  }
  const file = { name: 'in.csv', passages: () => passagesOf({ name: 'in.csv', chunks }, 'utf-8', 1) };
  const all = [];
  for await (const some of entriesOf(file, dialect, Input.create())) all.push(...some);
  const stored = [];
  for await (const page of new InputBlocks({ fields: [], records: [all] }).pages(new AbortController().signal)) {
    stored.push(...page.map(({ data }) => String(data)));
  }
  const seen = all.map(({ kind, line, text, cells }) => ({ kind, line, text, cells }));
  return { result: { seen, stored }, plain: all.filter((entry) => entry instanceof PlainRow).length };
}

test('rows that are copied as bytes are read, stored and refused like those that are parsed', async () => {
  const cell = rarely(
    text,
    fc
      .tuple(text, fc.boolean())
      .map(([it, always]) => (always || /[",\r\n]/.test(it) ? `"${it.replaceAll('"', '""')}"` : it)),
  );
  const row = fc.tuple(
    rarely(fc.array(cell), fc.tuple(cell, cell)),
    rarely(fc.constantFrom('\r', '\r\n', ''), fc.constant('\n')),
  );
  const dialects = fc.record({ delimiter: fc.constantFrom(',', '\t'), quote: fc.constantFrom('"', '"', '') });
  let plainRows = 0;
  const property = fc.asyncProperty(fc.array(row, { maxLength: 6 }), dialects, async (rows, dialect) => {
    const content = Buffer.from(
      [[['id', 'name'], '\n'], ...rows].map(([cells, end]) => cells.join(dialect.delimiter) + end).join(''),
    );
    const read = (step) => entries(content, dialect, step).catch((error) => ({ result: error.message, plain: 0 }));
    const [fast, slow] = [await read(content.length), await read(1)];
    expect(fast.result).toEqual(slow.result);
    expect(slow.plain).toBe(0);
    plainRows += fast.plain;
  });
  await fc.assert(property, { seed: 23, numRuns: 1500 });
  expect(plainRows).toBeGreaterThan(500);
});

test('rows that are copied as bytes are written like those that are decoded', async () => {
  const json = fc.oneof(fc.constantFrom('-1.50', '[]', '[1,2]'), fc.dictionary(text, text).map(JSON.stringify));
  const cell = rarely(fc.oneof(fc.constantFrom(null, undefined, -1.5, true), fc.record({ json })), text);
  const rows = fc.array(fc.tuple(cell, cell), { maxLength: 6 });
  const blockOf = (some) => joinBlock(some.map((cells) => encodeRow({ number: 1, line: 1, cells })));
  const property = fc.asyncProperty(fc.constantFrom('out.csv', 'out.tsv'), rows, async (name, some) => {
    const write = async (...blocks) =>
      String(await buffer(writeTable(name, { fields: ['a', 'b'], header: false, blocks: blocks.map(blockOf) })));
    // The block with a file's first line is always decoded.
    expect(await write([['1', '2']], some)).toBe(await write([['1', '2'], ...some]));
  });
  await fc.assert(property, { seed: 23, numRuns: 1500 });
});
