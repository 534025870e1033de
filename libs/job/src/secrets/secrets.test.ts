import { readSecret, redact, Secrets } from './secrets';

test('reads only variables that are set aside for it', () => {
  process.env.NOT_OURS = 'private';
  expect(() => readSecret('NOT_OURS')).toThrow('Set ROWCALL_SECRET_NOT_OURS');
  expect(() => readSecret('../NOT_OURS')).toThrow('not a valid name');
});

test("redact hides every job's secrets, but a job's output is masked only for its own", () => {
  process.env.ROWCALL_SECRET_THEIRS = 'their-value';
  new Secrets().get('THEIRS');
  expect(redact('it is their-value')).toBe('it is ***');
  expect(new Secrets().mask.cell('their-value')).toBe('their-value');
});
