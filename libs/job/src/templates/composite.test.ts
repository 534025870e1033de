import { fileVariables } from './file-variables';
import { expandTemplate, variableValue } from './template';

const expand = (template, values) => expandTemplate(template, new Map(Object.entries(values)), 'here');

test.each([
  ['yyyy-MM-dd', '2020-05-06'],
  ['yyyyMMddTHHmmssZ', '20200506T230405Z'],
  ['d/M/yy h:mm tt', '6/5/20 11:04 PM'],
  ['ddd, dddd, MMM, MMMM', 'Wed, Wednesday, May, May'],
  ['ss.ff ss.ffffff ss.FFFFFF ss.F', '05.01 05.012300 05.0123 05'],
  ['z zz zzz K', '-3 -03 -03:30 -03:30'],
  ["'day' d \\d", 'day 6 d'],
  ['%d', '6'],
  ['o', '2020-05-06T23:04:05.0123000-03:30'],
])('writes a date as %s, on its own clock', (pattern, expected) => {
  expect(expand(`{at:${pattern}}`, { at: '2020-05-06T23:04:05.0123-03:30' })).toBe(expected);
});

test.each([
  ["^(?'a'[^-.]*).* => ${a}-*", 'rain-*'],
  ['\\d => #', 'rain-####-##'],
  ['-.* =>', 'rain'],
  ['(?i)\\ARAIN => snow\n-(\\d\\d)\\z => ${1}0', 'snow-2020050'],
  ['rain => $$[$0]', '$[rain]-2020-05'],
  ['snow => hail', 'rain-2020-05'],
])('applies the replacements %j', (rules, expected) => {
  expect(expand('{name => rules}', { name: 'rain-2020-05', rules })).toBe(expected);
});

test('applies replacements to a formatted date', () => {
  expect(expand('{at:MMMM yyyy => rules}', { at: '31/01/2025', rules: '\\s => _' })).toBe('January_2025');
});

test.each([
  ['{name:yyyy}', 'here: {name:yyyy}: "rain" is not a date.'],
  ['{vague:yyyy}', '"03/04/2025"'],
  ['{vague:d}', 'write %d'],
  ['{name => missing}', 'no variable "missing"'],
  ['{name => name}', 'is not a rule'],
  ['{name => broken}', 'Invalid regular expression'],
])('refuses %s', (template, message) => {
  expect(() => expand(template, { name: 'rain', vague: '03/04/2025', broken: '( => x' })).toThrow(message);
});

test('leaves a name with a colon to the caller unless it starts with a variable', () => {
  expect(variableValue('Time: start', new Map([['day', '1']]))).toBeUndefined();
});

test('describes a file', () => {
  expect(Object.fromEntries(fileVariables('/in/a/rain.v2.csv', { mtime: new Date(0) }, '/in/'))).toEqual({
    folderWatcherPath: '/in',
    filePath: '/in/a/rain.v2.csv',
    fileNameWithExtension: 'rain.v2.csv',
    fileNameWithoutExtension: 'rain.v2',
    fileExtension: 'csv',
    fileLastWriteTimeUtc: '1970-01-01T00:00:00.000Z',
  });
});
