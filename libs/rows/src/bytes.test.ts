import fc from 'fast-check';
import { ByteSink, ByteSource } from './bytes';

const RUNS = { seed: 4386, numRuns: 2000 };
const byte = fc.oneof({ weight: 9, arbitrary: fc.integer({ min: 0x20, max: 0x7f }) }, fc.nat(255));
const bytes = fc.array(byte, { maxLength: 40 }).map((list) => Buffer.from(list));

test.each([
  ['copyPlain', (sink, source) => sink.copyPlain(source, source.bytes.length), /^[ !#-[\]-\x7f]*/],
  ['copyUnescaped', (sink, source) => sink.copyUnescaped(source, 0x3b), /^[ !#-:<-[\]-\xff]*/],
])('%s stops at the first byte that it must not take', (_, copy, taken) => {
  const property = fc.property(bytes, (given) => {
    const [sink, source] = [new ByteSink(0), new ByteSource(given)];
    copy(sink, source);
    expect(sink.written.toString('latin1')).toBe(taken.exec(given.toString('latin1'))[0]);
    expect(source.at).toBe(sink.at);
  });
  fc.assert(property, RUNS);
});

test('numbers read back', () => {
  const property = fc.property(fc.nat(2 ** 28 - 1), fc.maxSafeNat(), (small, large) => {
    const sink = new ByteSink(0);
    sink.varint(small);
    sink.fillVarint(sink.deferVarint(), small);
    sink.digits(large);
    const source = new ByteSource(sink.written);
    expect([source.varint(), source.varint()]).toEqual([small, small]);
    expect(sink.written.toString('latin1', source.at)).toBe(String(large));
  });
  fc.assert(property, RUNS);
});
