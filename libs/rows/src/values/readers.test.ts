import fc from 'fast-check';
import { DateTime } from 'luxon';
import { Input } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { readersFor, ValueError } from './readers';

const readers = (settings = {}, convention?) => readersFor(Input.fromPartial(settings), convention);
const alone = readers();

function expectRefusal(read, cell, complaint) {
  expect(() => read(cell)).toThrow(ValueError);
  expect(() => read(cell)).toThrow(complaint);
}

describe('numbers', () => {
  test.each([
    ['12.50', '12.50'],
    [' 12\t', '12'],
    ['+007', '7'],
    ['.5', '0.5'],
    ['5.', '5'],
    ['1.234', '1.234'],
    ['12,5', '12.5'],
    ['0,125', '0.125'],
    ['1234,567', '1234.567'],
    ['1,234.5', '1234.5'],
    ['1.234,5', '1234.5'],
    ['1,234,567', '1234567'],
    ['12,34,567.8', '1234567.8'],
    ['1 234', '1234'],
    ['1\u00a0234\u202f567,8', '1234567.8'],
    ['1’234.50', '1234.50'],
    ['\u22123.5', '-3.5'],
    ['(1,234.50)', '-1234.50'],
    ['12.5-', '-12.5'],
    ['１２．５', '12.5'],
    ['1,234E+3', '1.234E+3'],
    [0.1, '0.1'],
    [{ json: '0.12345678901234567890' }, '0.12345678901234567890'],
  ])('%j is %s', (cell, json) => {
    expect(alone.decimal(cell)).toBe(json);
    expect(alone.real(cell)).toBe(Number(json));
  });

  // prettier-ignore
  test.each([
    '', ' ', '-', '.', 'e5', 'n/a', '#DIV/0!', '0x1F', '1_000', '$5', '5%', '5 kg', '10²', '12,-', '--5', '(-5)', '1.2.3',
    '12 34', '1,23,4', '1 234,567.8', '1-2', true, null, { json: '[1]' },
  ])('%j is not a number', (cell) => {
    for (const read of [alone.integer, alone.real, alone.decimal]) expectRefusal(read, cell, 'is not a number');
  });

  test('a message cuts a long value short', () => {
    expectRefusal(alone.real, 'x'.repeat(10_000), /^"x{60}…" is not a number$/);
  });

  test('a value on its own needs decimalMark only when it is ambiguous', () => {
    expectRefusal(alone.real, '1,234', 'could be 1234 or 1.234. Set input.decimalMark');
    expect(readers({ decimalMark: '.' }).real('1,234')).toBe(1234);
    expect(['1,234', '1.234', '1.5'].map(readers({ decimalMark: ',' }).real)).toEqual([1.234, 1234, 1.5]);
  });

  test('a column keeps to its decimal mark, which cells that are already numbers ignore', () => {
    const { real } = readers({}, { decimalMark: ',' });
    expect(['1.234', '1,234', 1.234, { json: '1.500' }].map(real)).toEqual([1234, 1.234, 1.234, 1.5]);
    expectRefusal(real, '12.5', 'with "," as its decimal mark');
  });

  test('only a real can be NaN or infinite, and only by saying so', () => {
    expect(['NaN', 'Infinity', '-Infinity', ' inf', '-INF'].map(alone.real)).toEqual([
      NaN,
      Infinity,
      -Infinity,
      Infinity,
      -Infinity,
    ]);
    expectRefusal(alone.real, '1e999', 'too large');
    expectRefusal(alone.decimal, 'NaN', 'is not a number');
    expectRefusal(alone.integer, 'Infinity', 'is not a number');
  });

  test.each([
    ['12.0', 12n],
    ['-12,00', -12n],
    ['1e6', 1_000_000n],
    ['1.5E+3', 1500n],
    ['1200e-2', 12n],
    ['0e999999999', 0n],
    ['1.234567890123456E+15', 1_234_567_890_123_456n],
    ['18,446,744,073,709,551,615', 18_446_744_073_709_551_615n],
    [{ json: '9007199254740993' }, 9_007_199_254_740_993n],
    [42, 42n],
  ])('%j is an integer', (cell, value) => {
    expect(alone.integer(cell)).toBe(value);
  });

  test.each(['12.5', '0.05', '1e-999999999', '9007199254740993.1', 0.5])('%j is not an integer', (cell) => {
    expectRefusal(alone.integer, cell, 'is not a whole number');
  });

  test.each(['1.23457E+15', '1E+11', '1e999999999'])('%s may be an id that a spreadsheet rounded', (cell) => {
    expectRefusal(alone.integer, cell, 'may have lost digits');
  });

  test('any 64-bit integer and any double are read exactly', () => {
    fc.assert(
      fc.property(fc.bigInt(-(2n ** 63n), 2n ** 64n), fc.double(), (integer, real) => {
        expect(readers({}, { decimalMark: ',' }).integer(integer.toLocaleString('de-DE'))).toBe(integer);
        expect(alone.real(String(real))).toBe(real === 0 ? 0 : real);
      }),
      { seed: 1 },
    );
  });
});

describe('booleans', () => {
  test.each([true, 1, '1', 'TRUE', ' Yes ', 'y', 'WAHR'])('%j is true', (cell) => {
    expect(alone.boolean(cell)).toBe(true);
  });
  test.each([false, 0, '0', 'False', 'NO', 'off', 'FAUX'])('%j is false', (cell) => {
    expect(alone.boolean(cell)).toBe(false);
  });
  test.each([2, '-1', 'maybe', '', null])('%j is neither', (cell) => {
    expectRefusal(alone.boolean, cell, 'is not true or false');
  });
});

describe('dates', () => {
  // prettier-ignore
  test.each([
    '2024-01-31', ' 2024/1/31 ', '2024.01.31', '20240131', 20240131, '31/01/2024', '1/31/2024', '1/31/24', '31-01-2024',
    '31.01.24', '31. 1. 2024', '31 Jan 2024', '31-JAN-24', '31Jan2024', 'Jan. 31, 2024', 'Wednesday, January 31st, 2024',
    '2024-Jan-31', '2024-01-31 00:00:00', '1/31/2024 12:00 AM', '2024-01-31T00:00:00+09:00',
  ])('%j is 31 January 2024', (cell) => {
    expect(alone.date(cell)).toEqual({ year: 2024, month: 1, day: 31 });
  });

  // prettier-ignore
  test.each([
    '2023-02-29',
    '0000-00-00',
    '13/13/2024',
    '31 Foo 2024',
    'Jan 2024',
    '2024-01',
    '31/01', 'Jan 31 10:00:00',
    45322,
    'soon',
    null,
  ])('%j is not a date', (cell) => expectRefusal(alone.date, cell, 'is not a date'));

  test('a time of day is not dropped', () => {
    expectRefusal(alone.date, '2024-01-31 14:30', 'has a time of day');
  });

  test.each(['03/04/2025', '25/04/13', '1/31/45', '31-Jan-45'])('%s needs dateFormat', (cell) => {
    expectRefusal(alone.date, cell, 'input.dateFormat');
  });

  test('a column keeps to its order', () => {
    const { date } = readers({}, { dayFirst: false });
    expect(date('03.04.2025')).toEqual({ year: 2025, month: 3, day: 4 });
    expectRefusal(date, '13/04/2025', 'is not a date that starts with its month');
  });

  test.each([
    ['dd/MM/yyyy', '03/04/2025', 2025],
    ['dd/MM/yyyy', '3-4-2025 00:00', 2025],
    ['dd/MM/yyyy', '2025-04-03', 2025],
    ['MM/dd/yyyy', '04/03/2025', 2025],
    ['yy/MM/dd', '25/04/03', 2025],
    ['yyyy-dd-MM', '2025-03-04', 2025],
    ['ddMMyyyy', '03042025', 2025],
    ['yyyy年M月d日', '2025年4月3日', 2025],
    ['dd/MM/yy', '03/04/60', 2060],
    ['dd/MM/yy', '03/04/61', 1961],
    ['ddMMyy', '030460', 2060],
    ['ddMMyy', '030461', 1961],
    ["d MMM yyyy 'att' h:mm tt", '3 Apr 2025 att 12:00 AM', 2025],
  ])('under %s, %s is 3 April %d', (dateFormat, cell, year) => {
    expect(readers({ dateFormat }).date(cell)).toEqual({ year, month: 4, day: 3 });
  });

  test.each([
    ['yyyy-dd-MM', '2025-04-13'],
    ['yy/MM/dd', '05/13/03'],
    ['dd/MM/yyyy', '04/13/2025'],
  ])('under %s, %s is not read in some other order', (dateFormat, cell) => {
    expectRefusal(readers({ dateFormat }).date, cell, 'is not a date');
  });
});

describe('instants', () => {
  const berlin = readers({ timeZone: 'Europe/Berlin' });

  test.each([
    ['2024-01-31T14:30:00Z', '2024-01-31T14:30:00Z'],
    ['2024-01-31 14:30:00.5+05:30', '2024-01-31T09:00:00.500Z'],
    ['2024-01-31T14:30:00,1234567891-0500', '2024-01-31T19:30:00.123456789Z'],
    ['2024-01-31 14:30:00.000001+00', '2024-01-31T14:30:00.000001Z'],
    ['2024-01-31 14:30:00 +0100 CET', '2024-01-31T13:30:00Z'],
    ['20240131T143000Z', '2024-01-31T14:30:00Z'],
    ['Wed, 31 Jan 2024 14:30:00 GMT', '2024-01-31T14:30:00Z'],
    ['Wed Jan 31 2024 14:30:00 GMT+0100 (Central European Standard Time)', '2024-01-31T13:30:00Z'],
    ['31/Jan/2024:14:30:00 -0800', '2024-01-31T22:30:00Z'],
    ['0001-01-01T00:00:00Z', '0001-01-01T00:00:00Z'],
    ['1/31/2024 2:30 PM', '2024-01-31T13:30:00Z'],
    ['1/31/2024, 12:05:00\u202fa.m.', '2024-01-30T23:05:00Z'],
    ['July 1, 2024 at 12pm', '2024-07-01T10:00:00Z'],
    ['2024-01-31 24:00', '2024-01-31T23:00:00Z'],
    ['2024-07-01', '2024-06-30T22:00:00Z'],
  ])('%s is %s in a job for Berlin', (cell, instant) => {
    expect(berlin.instant(cell)).toBe(instant);
  });

  test.each(['14', '24:01', '14:60', '14:30:60', '14:30 PM', '14:30 CST', '14:30+25:00'])(
    '%s is not a time',
    (time) => {
      expectRefusal(berlin.instant, `2024-01-31 ${time}`, 'is not a date');
    },
  );

  test('a local time needs timeZone, and so does a date alone', () => {
    expectRefusal(alone.instant, '2024-01-31 14:30', 'input.timeZone');
    expectRefusal(alone.instant, '2024-01-31', 'input.timeZone');
    expect(readers({ timeZone: 'UTC+5:30' }).instant('2024-01-31 14:30')).toBe('2024-01-31T09:00:00Z');
  });

  test('a time that the clocks skip or repeat is not guessed', () => {
    expectRefusal(berlin.instant, '2024-03-31 02:30', 'does not exist in Europe/Berlin');
    expectRefusal(berlin.instant, '2024-10-27 02:30', 'occurs twice in Europe/Berlin');
    expect(berlin.instant('2024-03-31 03:00')).toBe('2024-03-31T01:00:00Z');
    expect(berlin.instant('2024-10-27 03:00')).toBe('2024-10-27T02:00:00Z');
  });

  test('a day with no midnight starts when the clocks jump', () => {
    expect(readers({ timeZone: 'America/Sao_Paulo' }).instant('2018-11-04')).toBe('2018-11-04T03:00:00Z');
  });

  test('an offset cannot carry a time out of the calendar', () => {
    expectRefusal(alone.instant, '9999-12-31T23:00:00-05:00', 'outside the years');
  });

  test('a pattern may have a time and an offset', () => {
    const { instant } = readers({ dateFormat: "HH'h'mm ZZ dd/MM/yyyy" });
    expect(instant('14h30 +02:00 03/04/2025')).toBe('2025-04-03T12:30:00Z');
  });

  test('local times lead back to their instant, unless they occur twice', () => {
    const zones = ['Europe/Berlin', 'America/St_Johns', 'Australia/Lord_Howe', 'Pacific/Apia', 'Africa/Casablanca'];
    fc.assert(
      fc.property(fc.constantFrom(...zones), fc.integer({ min: -2e9, max: 2e9 }), (timeZone, seconds) => {
        const local = DateTime.fromSeconds(seconds, { zone: timeZone, locale: 'en-US' });
        fc.pre(local.getPossibleOffsets().length === 1);
        const instant = readers({ timeZone }).instant(local.toFormat('MMM d, yyyy h:mm:ss a'));
        expect(Date.parse(instant)).toBe(seconds * 1000);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

test.each([
  ['decimalMark', 'comma'],
  ['dateFormat', 'DD/MM/YYYY'],
  ['dateFormat', 'dd/mm/yyyy'],
  ['dateFormat', '%d/%M/%y %Q'],
  ['dateFormat', 'dd/MM/yyyy HH:mm a'],
  ['timeZone', 'Berlin'],
  ['timeZone', 'local'],
])('the setting %s: %s is refused', (key, value) => {
  expect(() => readers({ [key]: value })).toThrow(InvalidError);
  expect(() => readers({ [key]: value })).toThrow(`input.${key}`);
});
