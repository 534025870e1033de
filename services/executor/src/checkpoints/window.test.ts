import fc from 'fast-check';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { encodeRow, rowNumber } from '#rows/block';
import { Window } from './window';

const upTo = (max) => fc.integer({ min: 1, max });

test('whatever the order of results, each row leaves once, after it is recorded and within the bound', async () => {
  const property = async (count, commitInterval, concurrency, size, picks) => {
    const numbers = Array.from({ length: count }, (_, index) => index + 1);
    const rows = numbers.map((number) => encodeRow({ number, line: number, cells: [] }));
    const window = new Window({ commitInterval, concurrency }, { size, firstRow: 1, ends: [] }, numbers.values());
    const calls = new Map();
    const sent = [];
    let recorded = 0;

    const feeding = (async () => {
      for await (const group of window.admit(rows, new AbortController().signal)) {
        for (const row of group) {
          expect(rowNumber(row)).toBeLessThanOrEqual(recorded);
          sent.push(rowNumber(row));
          const call = Math.ceil(rowNumber(row) / size);
          calls.set(call, [...(calls.get(call) ?? []), row]);
        }
      }
    })();
    let results = [];
    for (const pick of picks) {
      const reserved = window.advance(results);
      await nextTurn();
      recorded = reserved;
      window.confirm();
      await nextTurn();
      if (window.isEmpty) break;
      expect(calls.size).toBeGreaterThan(0);
      expect(calls.size).toBeLessThanOrEqual(Math.ceil(commitInterval / size) + concurrency - 1);
      const call = [...calls.keys()][pick % calls.size];
      results = calls.get(call);
      calls.delete(call);
    }
    await feeding;
    expect(sent).toEqual(numbers);
  };
  const picks = fc.infiniteStream(fc.nat());
  await fc.assert(fc.asyncProperty(upTo(60), upTo(20), upTo(4), upTo(5), picks, property), { seed: 17, numRuns: 60 });
});
