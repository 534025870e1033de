import fc from 'fast-check';
import { Readable } from 'node:stream';
import { encodeRow, joinBlock, rowNumber, splitBlock } from '#rows/block';
import { collect } from '../../../../test/support/collect';
import { mergeBlocks } from './blocks';

const row = (number) => encodeRow({ number, line: number + 1, cells: [`row ${number}`] });

/** Row `i + 1` goes into block `blockOf[i]`, or nowhere for null. Blocks come in the order of their first rows. */
function deal(blockOf) {
  const blocks = new Map();
  for (const [i, block] of blockOf.entries()) {
    if (block !== null) blocks.set(block, [...(blocks.get(block) ?? []), row(i + 1)]);
  }
  return [...blocks.values()].map(joinBlock);
}

function paged(blocks, size) {
  return Array.from({ length: Math.ceil(blocks.length / size) }, (_, i) => blocks.slice(i * size, (i + 1) * size));
}

test('rows come out once and in order, however blocks overlap and pages fall', async () => {
  const deals = fc.array(fc.option(fc.nat(12)), { maxLength: 150, size: 'max' });
  const property = fc.asyncProperty(deals, fc.integer({ min: 1, max: 5 }), async (blockOf, pageSize) => {
    const merged = await collect(mergeBlocks(Readable.from(paged(deal(blockOf), pageSize))));
    expect(merged.flatMap(splitBlock)).toEqual(blockOf.flatMap((block, i) => (block === null ? [] : [row(i + 1)])));
  });
  await fc.assert(property, { seed: 4386, numRuns: 300 });
});

test('a row is held back only until no later block can precede it', async () => {
  const pages = [[1, 3], [2, 4], [5], [6]].map((numbers) => [joinBlock(numbers.map(row))]);

  const merged = await collect(mergeBlocks(Readable.from(pages)));

  expect(merged.map((block) => splitBlock(block).map(rowNumber))).toEqual([[1], [2, 3, 4], [5], [6]]);
});
