import fc from 'fast-check';
import { Mask } from './mask';

function maskOf(...values) {
  const mask = new Mask();
  for (const value of values) mask.add(value);
  return mask;
}

test('hides any value, plain or escaped in any of the usual ways', () => {
  const escapes = [
    (text) => text,
    encodeURI,
    encodeURIComponent,
    (text) => encodeURIComponent(text).replaceAll(/%../g, (escape) => escape.toLowerCase()),
    (text) => new URLSearchParams({ k: text }).toString().slice(2),
    (text) => JSON.stringify(text).slice(1, -1),
  ];
  const secrets = fc.oneof(fc.string(), fc.string({ unit: 'grapheme' })).map((middle) => `s${middle}t`);
  fc.assert(
    fc.property(secrets, fc.constantFrom(...escapes), (secret, escape) => {
      expect(maskOf(secret).text(`<${escape(secret)}>`)).toBe('<***>');
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('hides the whole of a value that starts with another', () => {
  expect(maskOf('token', 'token-2').text('token-2 token')).toBe('*** ***');
});

test('keeps JSON valid', () => {
  const cell = { json: '{"pin":4711,"id":147110,"say":"a\\"b!"}' };
  expect(maskOf('4711', 'a"b').cell(cell)).toEqual({ json: '{"pin":"***","id":147110,"say":"***!"}' });
});

describe('in results', () => {
  const base64 = (text) => Buffer.from(text).toString('base64');

  test.each([
    ['tenant1', '***'],
    ['a_tenant1.', 'a_***.'],
    ['Bearer%20tenant1', 'Bearer%20***'],
    ['line\\ntenant1', 'line\\n***'],
    [base64('tenant1'), '***'],
    [{ json: `{"raw":"${base64('Bearer tenant1')}"}` }, { json: '{"raw":"***"}' }],
    ['subtenant12', 'subtenant12'],
    ['tenant12', 'tenant12'],
    [base64('subtenant1'), base64('subtenant1')],
  ])('%j becomes %j, and a change is counted', (cell, expected) => {
    const mask = new Mask({ forResults: true });
    mask.add('tenant1');
    expect(mask.cell(cell)).toEqual(expected);
    expect(mask.hits).toBe(cell === expected ? 0 : 1);
  });
});
