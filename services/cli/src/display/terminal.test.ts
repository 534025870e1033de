import { harmless } from './terminal';

test('control characters are replaced, except tabs and line feeds', () => {
  expect(harmless('a\x1b[2J\rb\x9b\tc\nü')).toBe('a\uFFFD[2J\uFFFDb\uFFFD\tc\nü');
});
