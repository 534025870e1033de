import { Job } from '#sdk';
import { variablesWith } from './variables';

const job = Job.create({
  variables: { env: { value: 'prod' }, fixed: { readOnly: true } },
  parameters: { a: '{end}' },
});
const valuesWith = (values) =>
  Object.entries(variablesWith(job, values, [])).map(([name, { value }]) => `${name}=${value}`);

test('--var sets a declared variable, and adds one that is used or unlike any', () => {
  expect(valuesWith({ env: 'staging' })).toEqual(['env=staging', 'fixed=']);
  expect(valuesWith({ end: '1', quarter: '2' })).toEqual(['env=prod', 'fixed=', 'end=1', 'quarter=2']);
});

test.each([
  ['evn', 'Did you mean env?'],
  ['ENV', 'Did you mean env?'],
  ['fixed', 'read-only'],
])('--var %s is refused', (name, message) => {
  expect(() => valuesWith({ [name]: 'x' })).toThrow(message);
});
