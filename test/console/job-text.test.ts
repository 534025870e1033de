import fc from 'fast-check';
import { parseJobFile } from '#job/job-file/load-job-file';
import { JobText } from '../../services/console/web/new-run/job-text';

const read = ({ text }) => parseJobFile('job.yaml', text);

test('whatever is typed into a field is what the server reads, also after the next change', () => {
  const pieces = [
    ' ',
    '\n',
    '\t',
    'a',
    'é',
    '007',
    'null',
    '~',
    'true',
    '#',
    ': ',
    '- ',
    '{',
    '}',
    '"',
    "'",
    '\\',
    '*',
    '|',
    ',',
  ];
  const typed = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(typed, fc.constantFrom('', 'script: {}\n', 'script: {threadBuffer: 1}\n'), (source, before) => {
      const job = new JobText(before).with(['script', 'source'], source).with(['concurrency'], '2');
      expect(job.string(['script', 'source'])).toBe(source);
      expect(read(job).script.source).toBe(source);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a change keeps comments, spellings and the values around it', () => {
  const text = '# Top\nparameters: {zip: 01234, big: 12345678901234567890}\nmax_failures: 1 # few\n';

  expect(new JobText(text).with(['maxFailures'], '2').text).toBe(text.replace(': 1 #', ': 2 #'));
});

test('a setting takes the maps that it leaves empty with it, unless they say something', () => {
  const job = new JobText('http: {url: a}\nauth: {oauth2: {scope: b}}\n');

  expect(job.with(['auth', 'oauth2', 'scope'], undefined).with(['http', 'url'], undefined).text).toBe('http: {}\n');
});

test('a map that an alias shares is changed in one place only', () => {
  const job = new JobText('parameters: &same {a: x}\nmapping: *same\n').with(['mapping', 'b'], 'y');

  expect(read(job)).toMatchObject({ parameters: { a: 'x' }, mapping: { a: 'x', b: 'y' } });
  expect(read(job).parameters).not.toHaveProperty('b');
});

test.each(['a: [', 'a: *nothing', '- a'])('%s is left as it is', (text) => {
  expect(new JobText(text).with(['name'], 'x')).toMatchObject({ text, isEditable: false });
});
