import fc from 'fast-check';
import { DateTime } from 'luxon';
import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { readersFor, ValueError } from './readers';
import { Survey } from './survey';

const BAD = 'bad row';

/** Surveys a column `a`, with a column of reals beside it if given, and then reads it as a job would. */
function read(kinds, cells, { delimiter = ',', format = 'DELIMITED', beside = [], ...settings } = {}) {
  const input = Input.fromPartial(settings);
  const columns = [kinds].flat().map((kind) => ({ index: 0, name: 'a', kind }));
  const layout = Layout.fromPartial({ format, delimiter });
  const survey = new Survey([...columns, { index: 1, name: 'b', kind: 'real' }], input, layout, 'rows.csv');
  cells.forEach((cell, i) => survey.add({ number: i + 1, line: i + 2, cells: [cell, ...beside.slice(i, i + 1)] }));

  const reader = readersFor(input, survey.decide().a)[columns[0].kind];
  return cells.map((cell) => {
    try {
      const value = reader(cell);
      return typeof value === 'object' ? `${value.year}-${value.month}-${value.day}` : value;
    } catch (error) {
      if (error instanceof ValueError) return BAD;
      throw error;
    }
  });
}

/** Refusing the file or a row is allowed. A wrong value is not. */
function expectNoMisread(reading, expected) {
  let outcome;
  try {
    outcome = reading();
  } catch (error) {
    if (error instanceof InvalidError) return;
    throw error;
  }
  expect(outcome).toEqual(expected.map((value, i) => (outcome[i] === BAD ? BAD : value)));
}

const semicolons = { delimiter: ';' };

describe('numbers', () => {
  test.each([
    ['real', ['1.234', '5'], {}, [1.234, 5]],
    ['real', ['1.234'], { format: 'JSON_LINES', delimiter: '' }, [1.234]],
    ['real', ['1.234'], { format: 'XLSX', delimiter: '' }, [1.234]],
    ['real', ['1.234', '12,5'], {}, [1234, 12.5]],
    ['real', ['1,234', '12.5'], {}, [1234, 12.5]],
    ['real', ['1,234', '1,234,567'], {}, [1234, 1234567]],
    ['real', ['1,234', '0,125'], semicolons, [1.234, 0.125]],
    ['real', ['1.234', '0.5'], semicolons, [1.234, 0.5]],
    ['real', ['1.234'], { ...semicolons, beside: ['2,5'] }, [1234]],
    ['real', ['1.234'], { ...semicolons, beside: ['2.5'] }, [1.234]],
    ['real', ['1.5'], { ...semicolons, beside: ['2,5'] }, [1.5]],
    ['real', ['1 234', '5'], semicolons, [1234, 5]],
    ['real', [1.234, '1.234', '2,5'], { format: 'XLSX' }, [1.234, 1234, 2.5]],
    ['real', ['n/a', '1.2.3', '1,5', '1.234'], semicolons, [BAD, BAD, 1.5, 1234]],
    ['real', ['1,234', '12.5', '12,5'], { decimalMark: ',' }, [1.234, BAD, 12.5]],
    ['integer', ['1,234', '1,000', '5'], {}, [1234n, 1000n, 5n]],
    ['integer', ['1.000', '17.000'], {}, [1n, 17n]],
    ['integer', ['1.000', '12.0', '5'], {}, [1n, 12n, 5n]],
    ['integer', ['1.234', '5'], {}, [BAD, 5n]],
    ['integer', ['1.000', '1.234.567'], semicolons, [1000n, 1234567n]],
  ])('%s %j with %j', (kind, cells, options, values) => {
    expect(read(kind, cells, options)).toEqual(values);
  });

  test.each([
    ['real', ['1,234', '5'], {}],
    ['real', ['1.234', '5'], semicolons],
    ['real', ['1.234'], { delimiter: '\t' }],
    ['real', ['1.234'], { beside: ['2,5'] }],
    ['integer', ['1.234'], semicolons],
    ['integer', ['1.000', '5'], {}],
    ['integer', ['1.000', '2.500'], {}],
  ])('%s %j with %j is ambiguous', (kind, cells, options) => {
    expect(() => read(kind, cells, options)).toThrow('Set input.decimalMark');
  });

  test('a refusal points at the first ambiguous value', () => {
    expect(() => read('real', ['5', '1,234', '2,345'])).toThrow(
      new InvalidError(
        'rows.csv, line 3, column "a": "1,234" could be 1234 or 1.234. Set input.decimalMark to "." or ",".',
      ),
    );
  });

  test('a column that contradicts itself is refused with both lines', () => {
    expect(() => read('real', ['2,5', '7', '3.5'])).toThrow(
      /line 4, column "a": "3.5" needs "\." .* "2,5" on line 2 needs "," .*input\.decimalMark/,
    );
  });

  test('a column in any locale is never misread, and its decimalMark always settles it', () => {
    const locales = ['en-US', 'en-IN', 'de-DE', 'de-CH', 'fr-FR', 'sv-SE'];
    const amount = fc.tuple(fc.integer({ min: -9_999_999, max: 9_999_999 }), fc.integer({ min: 0, max: 4 }));
    const amounts = fc.array(
      amount.map(([digits, places]) => digits / 10 ** places),
      { minLength: 1, maxLength: 4 },
    );
    fc.assert(
      fc.property(fc.constantFrom(...locales), fc.boolean(), amounts, (locale, useGrouping, values) => {
        const spelling = new Intl.NumberFormat(locale, { useGrouping, maximumFractionDigits: 4 });
        const cells = values.map((value) => spelling.format(value));
        expectNoMisread(() => read('real', cells, semicolons), values);
        expect(read('real', cells, { decimalMark: spelling.format(0.5)[1] })).toEqual(values);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('dates', () => {
  test.each([
    [['03/04/2025', '13/04/2025'], {}, ['2025-4-3', '2025-4-13']],
    [['3/4/25', '4/13/25'], {}, ['2025-3-4', '2025-4-13']],
    [['04/04/2025', '2025-03-04', '3 Apr 2025'], {}, ['2025-4-4', '2025-3-4', '2025-4-3']],
    [['03.04.2025'], {}, ['2025-4-3']],
    [['03.04.2025', '04.13.2025'], {}, ['2025-3-4', '2025-4-13']],
    [['13/04/25', '14/04/99'], {}, ['2025-4-13', '1999-4-14']],
    [['02/31/2025', 'tbd', '13/04/2025'], {}, [BAD, BAD, '2025-4-13']],
    [['03/04/2025', '04/13/2025'], { dateFormat: 'dd/MM/yyyy' }, ['2025-4-3', BAD]],
    [['03/04/2025', '04/13/2025'], { dateFormat: 'yyyyMMdd' }, ['2025-3-4', '2025-4-13']],
  ])('%j with %j', (cells, options, values) => {
    expect(read('date', cells, options)).toEqual(values);
  });

  test.each([
    [['04/04/2025', '03/04/2025'], 'line 3, column "a": "03/04/2025" could start with its day or its month'],
    [['25/04/13', '25/04/14'], 'line 2, column "a": "25/04/13" could start with its day, month or year'],
    [['1/31/25', '1/31/45'], 'line 3, column "a": "1/31/45" could be in 1945 or 2045'],
    [
      ['13/04/2025', '04/14/2025'],
      '"04/14/2025" starts with its month, but "13/04/2025" on line 2 starts with its day',
    ],
  ])('%j is refused', (cells, complaint) => {
    expect(() => read('date', cells)).toThrow(complaint);
    expect(() => read('date', cells)).toThrow('input.dateFormat');
  });

  test('instants need timeZone only if some value has no offset', () => {
    const cells = ['2025-04-13T10:00:00+02:00', 'never', '13/04/2025 10:00'];
    expect(read('instant', cells.slice(0, 2))).toEqual(['2025-04-13T08:00:00Z', BAD]);
    expect(() => read('instant', cells)).toThrow(/line 4, .* Set input\.timeZone/);
    expect(() => read('instant', cells, { dateFormat: 'dd/MM/yyyy' })).toThrow('input.timeZone');
    expect(read('instant', cells, { timeZone: 'UTC' })[2]).toBe('2025-04-13T10:00:00Z');
  });

  test('a column with several kinds must suit them all', () => {
    expect(read(['integer', 'date'], [20250413])).toEqual([20250413n]);
    expect(() => read(['integer', 'instant'], [20250413])).toThrow('input.timeZone');
  });

  test('a column in any pattern is never misread, and its dateFormat always settles it', () => {
    // prettier-ignore
    const patterns = [
      'dd/MM/yyyy', 'M/d/yyyy', 'd-M-yy', 'dd/MM/yy', 'MM/dd/yy', 'yy/MM/dd', 'dd.MM.yyyy', 'yyyyMMdd', 'ddMMyyyy',
      'dd-MMM-yy', 'EEEE, MMMM d, yyyy',
    ];
    const day = fc.date({ min: new Date('1961-01-01Z'), max: new Date('2060-12-31Z'), noInvalidDate: true });
    fc.assert(
      fc.property(fc.constantFrom(...patterns), fc.array(day, { minLength: 1, maxLength: 4 }), (dateFormat, days) => {
        const spelled = (pattern) =>
          days.map((d) => DateTime.fromJSDate(d, { zone: 'utc' }).toFormat(pattern, { locale: 'en-US' }));
        expectNoMisread(() => read('date', spelled(dateFormat)), spelled('yyyy-M-d'));
        expect(read('date', spelled(dateFormat), { dateFormat })).toEqual(spelled('yyyy-M-d'));
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
