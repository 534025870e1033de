import fc from 'fast-check';
import { LosslessNumber } from 'lossless-json';
import { encodeRow, joinBlock, splitUndecoded } from './block';
import { cellOf } from './cell';
import { keptReply, replyKeysOf, replySpreader, WHOLE } from './kept-reply';

const awkward = fc.constantFrom('\\', '"', ',{"json":"{', '"}]', ':', '[', '\n', 'é', '\ud800', 'a');
const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: awkward, maxLength: 4 }));
const { reply } = fc.letrec((tie) => ({
  reply: fc.dictionary(text, tie('value'), { maxKeys: 4 }),
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.constantFrom(null, true, false, 0, -1.5, 1e21, new LosslessNumber('1.50'), new LosslessNumber('-0')),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('reply'),
  ),
}));
const rowOf = (...cells) => encodeRow({ number: 1, line: 2, cells });
const spread = (keys, row) => [...replySpreader(keys)(Buffer.from(row))].join();

test('a kept reply spreads into the cells that its values would have made', () => {
  const property = (before, kept, lacking) => {
    const own = [...Object.values(before).map(cellOf), cellOf(before)];
    const [row, keys] = [rowOf(...own, cellOf(kept)), Object.keys(kept)];
    fc.pre(!Object.hasOwn(kept, lacking));

    const twice = splitUndecoded(joinBlock([row, row]));
    expect(replyKeysOf(twice)).toEqual(keys.map((key) => [key, twice[0]]));
    expect(spread([lacking, ...keys, WHOLE], row)).toBe(
      rowOf(...own, undefined, ...Object.values(kept).map(cellOf), cellOf(kept)),
    );
  };
  fc.assert(fc.property(reply, reply, text, property), { seed: 1, numRuns: 500 });
});

test('a flat reply is kept just as any other JSON would be', () => {
  const flat = fc.dictionary(fc.string(), fc.oneof(fc.string(), text, fc.double(), fc.boolean(), fc.constant(null)));
  const property = (kept) => {
    expect(keptReply(kept).json).toBe(cellOf(kept).json);
    expect(rowOf(keptReply(kept))).toBe(rowOf(cellOf(kept)));
  };
  fc.assert(fc.property(fc.oneof(flat, reply), property), { seed: 1, numRuns: 500 });
});

test('replies that have the same keys, or nearly, spread as each would alone', () => {
  const number = fc.stringMatching(/^-?(0|[19][019]{0,11})(\.0{0,7}[019]{1,7})?$/).map((it) => new LosslessNumber(it));
  const value = fc.oneof(text, fc.string(), number, fc.constantFrom(null, true, false, []));
  const alike = fc.record({ a: value, 'é"': value, 'c.*': value }, { requiredKeys: ['a', 'é"'] });
  const property = (replies) => {
    const rows = replies.map((kept) => rowOf('own', cellOf(kept)));
    const keys = [...new Set(replies.flatMap(Object.keys))];
    expect(replyKeysOf(splitUndecoded(joinBlock(rows))).map(([key]) => key)).toEqual(keys);
    const expected = replies.map((kept) =>
      rowOf('own', ...keys.map((key) => (key in kept ? cellOf(kept[key]) : undefined))),
    );
    expect(spread(keys, rows.join('\n'))).toBe(expected.join('\n'));
  };
  fc.assert(fc.property(fc.array(alike, { minLength: 1, maxLength: 4 }), property), { seed: 1, numRuns: 500 });
});

test('a row with no reply lacks every key', () => {
  expect(spread(['a', WHOLE], rowOf())).toBe(rowOf(undefined, undefined));
});
