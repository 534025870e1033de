import fc from 'fast-check';
import { guardFormula, unguardFormula } from './formulas';

test.each(['=1+1', '=', '@SUM(1)', '-2+cmd|x!A0', '+1+LOG10(5)', '-1+\nsum(1)', '+HYPERLINK ("x")', '@СУММ(1)'])(
  '%j is guarded',
  (text) => expect(guardFormula(text)).toBe(`'${text}`),
);

test.each(['-5', '-Nx3_ab', '+1 (555) 0100', '+1(555)0100', '@name', '- milk (2 l)', '-a!|b', 'a=1', "'=1", ''])(
  '%j is left alone',
  (text) => expect(guardFormula(text)).toBe(text),
);

test('a cell comes back as it was, from a guarded file and from an exact one', () => {
  const text = fc.string({ unit: fc.constantFrom(..."'=+-@a(|!1"), maxLength: 6 });
  const property = fc.property(text, (original) => {
    expect(unguardFormula(guardFormula(original), original)).toBe(original);
    expect(unguardFormula(original, original)).toBe(original);
  });
  fc.assert(property, { seed: 4386, numRuns: 2000 });
});

test('an edited cell loses only the apostrophe that guards it', () => {
  expect(unguardFormula("'=B2", '=A1')).toBe('=B2');
  expect(unguardFormula("'=B2", "'=A1")).toBe("'=B2");
  expect(unguardFormula("'tis", '=A1')).toBe("'tis");
});
