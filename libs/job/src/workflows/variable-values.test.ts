import { Variable } from '#contracts/job';
import { ValueError } from '#rows/values/value-error';
import { typeOfValue, withTypedValue } from './variable-values';

const convert = (type, text) => withTypedValue(Variable.create({ type, value: 'old' }), text);

test.each([
  ['VARIANT', 'FALSE', 'LOGICAL', 'false'],
  ['VARIANT', '+007', 'INTEGER', '7'],
  ['VARIANT', '4.205E-2', 'REAL', '0.04205'],
  ['VARIANT', '9223372036854775808', 'REAL', '9223372036854776000'],
  ['VARIANT', '22:24', 'DATE_TIME', '22:24'],
  ['VARIANT', '2008-02-30', 'STRING', '2008-02-30'],
  ['VARIANT', 'NULL', 'STRING', 'NULL'],
  ['VARIANT', '3,14', 'STRING', '3,14'],
  ['REAL', '4.025E4', 'REAL', '40250'],
  ['DATE_TIME', '2008-01-02T22:24:24.5', 'DATE_TIME', '2008-01-02T22:24:24.5'],
  ['STRING', '007', 'STRING', '007'],
  ['STRING', "''", 'STRING', ''],
  ['STRING', "'", 'STRING', "'"],
  ['STRING', "it''s", 'STRING', "it''s"],
])('%s takes %s as the %s %j', (declared, text, type, value) => {
  const variable = convert(declared, text);

  expect([variable.type, typeOfValue(variable), variable.value]).toEqual([declared, type, value]);
});

test.each(['STRING', 'LOGICAL', 'INTEGER', 'REAL', 'DATE_TIME', 'VARIANT'])('%s takes null', (type) => {
  expect(convert(type, 'null')).toMatchObject({ isNull: true, value: '' });
});

test.each([
  ['LOGICAL', '1'],
  ['INTEGER', ''],
  ['INTEGER', '1e3'],
  ['REAL', '3,14'],
  ['REAL', '1e999'],
  ['DATE_TIME', '02.01.2008'],
  ['DATE_TIME', '2008-13-01'],
  ['DATE_TIME', '2008-01-02T'],
  ['DATE_TIME', '24:00'],
])('%s refuses %j', (type, text) => {
  expect(() => convert(type, text)).toThrow(ValueError);
});
