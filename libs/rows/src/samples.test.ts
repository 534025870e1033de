import fc from 'fast-check';
import { fingerprintOf, repeats, Sampler } from './samples';

const ids = (first, count) => Array.from({ length: count }, (_, i) => first + i);
const fingerprint = (id) => fingerprintOf([id, 'Shop']);
const scattered = (rows) => rows.map((_, i) => rows[(i * 7919) % rows.length]);

function sample(rows, sampler = new Sampler()) {
  for (const row of rows) sampler.add(fingerprint(row));
  return sampler.samples();
}

function isRepeat(taken, arrived) {
  const [old, samples] = [sample(taken), sample(arrived)];
  const known = new Set([...old.rows, ...old.stretches, ...old.ends]);
  const shared = new Set(
    [...samples.rows, ...samples.stretches, ...samples.adjoiningEnds].filter((it) => known.has(it)),
  );
  return repeats(samples, 0, { rows: taken.length, shared });
}

test('fingerprints tell rows apart, are spread evenly, and stay as stores have them', () => {
  const all = ids(1, 200_000).map((id) => fingerprintOf(['Shop', id % 1000, Math.floor(id / 1000)]));
  expect(new Set(all).size).toBe(all.length);
  expect(all.filter((it) => it < 2 ** 48 / 100).length / all.length).toBeCloseTo(0.01, 3);
  expect(fingerprintOf(['7', 'é', ''])).toBe(fingerprintOf([7, 'é']));
  expect(fingerprintOf([7, 'é'])).toBe(79164890502404);
});

describe.each([10, 400, 20_000])('after a file of %i rows', (size) => {
  const taken = ids(1, size);
  const others = (count) => ids(1e6, count);
  test.each([
    ['a newest-first export', true, [...others(size * 3), ...taken.toReversed()]],
    ['a rolling window', true, ids(size / 2 + 1, size)],
    ['a corrected copy', true, taken.with(0, 1e6)],
    ['half of it, scattered', true, scattered([...taken.slice(size / 2), ...others(size / 2)])],
    ['a third of it, scattered', false, scattered([...taken.slice(0, size * 0.3), ...others(size * 0.7)])],
    ['its last row again', true, ids(size, size)],
    ['the rows that follow it', false, ids(size + 1, size)],
    ['the same first and last row', false, [1, ...others(size), size]],
  ])('%s: %s', (_, expected, arrived) => {
    expect(isRepeat(taken, arrived)).toBe(expected);
  });
});

test.each([1, 2, 7, 8, 9, 31, 40, 150])('exports that overlap by %i rows at their ends are found', (overlap) => {
  const [earlier, later] = [ids(1, 12_000), ids(12_001 - overlap, 12_000)];
  expect(isRepeat(earlier, later)).toBe(true);
  expect(isRepeat(earlier.toReversed(), later.toReversed())).toBe(true);
});

test('200 rows in sequence are found wherever they lie', () => {
  const place = fc.nat(2800);
  fc.assert(
    fc.property(place, place, (from, to) => {
      expect(isRepeat(ids(1, 3000), ids(1e6, 2800).toSpliced(to, 0, ...ids(from + 1, 200)))).toBe(true);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('a file that is read in pieces gives the samples that it gives whole', () => {
  const rows = ids(1, 3000);
  const pieces = [];
  for (let sampler = new Sampler(); sampler.count < rows.length;) {
    sampler = new Sampler(sampler.count, [...sampler.recent]);
    pieces.push(sample(rows.slice(sampler.count, sampler.count + 7), sampler));
  }
  const joined = (key) => pieces.flatMap((piece) => piece[key]);
  const whole = sample(rows);
  expect(whole).toMatchObject({ rows: joined('rows'), stretches: joined('stretches'), count: 3000 });
  expect(joined('ends')).toEqual(expect.arrayContaining(whole.ends));
});
