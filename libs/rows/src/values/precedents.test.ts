import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { Precedents } from './precedents';
import { Survey } from './survey';

function precedentsOf(texts) {
  const precedents = new Precedents([]);
  texts.forEach((text, i) => precedents.add(['a'], { line: i + 2, cells: [text] }));
  return new Precedents(precedents.all).all;
}

function decide(kind, earlier, text) {
  const layout = Layout.create({ format: 'DELIMITED', delimiter: ',', precedents: precedentsOf(earlier) });
  const survey = new Survey([{ index: 0, name: 'a', kind }], Input.create(), layout, 'log.csv');
  survey.add({ number: 1, line: 9, cells: [text] });
  return survey.decide().a;
}

test.each([
  ['real', ['7', '1.234,5'], '2.500', { decimalMark: ',' }],
  ['real', ['1,234', '1,5'], '1,234', { decimalMark: ',' }],
  ['date', ['03.05.2025', '04.13.2025'], '03.05.2025', { dayFirst: false }],
  ['date', ['13/04/25', '13/04/2025'], '03/05/2025', { dayFirst: true }],
])('in a %s column, %j settles %s', (kind, earlier, text, convention) => {
  expect(decide(kind, earlier, text)).toMatchObject(convention);
});

test.each([
  ['real', '1.5', '1,5', 'on line 2 needs "."'],
  ['real', '2.500', '1,5', 'was read with "."'],
  ['date', '03.05.2025', '04.13.2025', 'was read as starting with its day'],
])('in a %s column, %s cannot be followed by %s', (kind, earlier, text, message) => {
  expect(() => decide(kind, [earlier], text)).toThrow(message);
});

test('more values of the same sorts add nothing', () => {
  const texts = Array.from({ length: 500 }, (_, i) => [`${i}`, `${i},5`, `note ${i}`]).flat();
  expect(precedentsOf(texts).map(({ text }) => text)).toEqual(['0', '0,5']);
});
