import { mkdtemp, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import fc from 'fast-check';
import { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { loadJobFile } from './load-job-file';

let folder;
beforeAll(async () => (folder = await mkdtemp(join(tmpdir(), 'rowcall-job-file-'))));
afterAll(() => rm(folder, { recursive: true }));

async function load(content, name = 'job.yaml') {
  await writeFile(join(folder, name), content);
  return loadJobFile(join(folder, name));
}

async function refusalOf(loading) {
  const error = await loading.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InvalidError);
  return error.message.replace(folder + sep, '');
}

describe('a valid file', () => {
  test('turns batches off with a null eddFile, as with an empty one', async () => {
    expect((await load('ebatch: { eddFile: null }')).ebatch.eddFile).toBe('');
  });

  test('gives the job as written, with no defaults', async () => {
    const job = await load(`
input:
  file: customers.csv
  comment: ""
  types: {amount: REAL, seen: logical}
grpc:
  address: localhost:50051
  method: shop.v1.Scorer/Score
  descriptorSet: AQID
mapping:
  customer.id: Kunden-Nr
  address: "{Street}, {City}"
output: {file: scored.csv, fields: [id, "hits[0].lat as lat"], header: false}
partition: {fixedCount: 4}
concurrency: 16
timeout: 1.5s
retry: {attempts: 3, on: [UNAVAILABLE, 503], backoff: 0s, maxThrottleWait: 10m}
maxFailurePercent: 0.5
variables: {day: {type: DATE_TIME, value: 2026-01-31, readOnly: true}}
`);
    expect(job).toEqual(
      Job.fromPartial({
        input: { file: 'customers.csv', comment: '', types: { amount: 'REAL', seen: 'LOGICAL' } },
        grpc: { address: 'localhost:50051', method: 'shop.v1.Scorer/Score', descriptorSet: Buffer.from([1, 2, 3]) },
        mapping: { 'customer.id': 'Kunden-Nr', address: '{Street}, {City}' },
        output: { file: 'scored.csv', fields: ['id', 'hits[0].lat as lat'], header: false },
        partition: { fixedCount: 4 },
        concurrency: 16,
        timeout: { seconds: 1, nanos: 500_000_000 },
        retry: { attempts: 3, on: ['UNAVAILABLE', '503'], backoff: {}, maxThrottleWait: { seconds: 600 } },
        maxFailurePercent: 0.5,
        variables: { day: { type: 'DATE_TIME', value: '2026-01-31', readOnly: true } },
      }),
    );
  });

  test('may be JSON, with snake_case keys, quoted numbers and nulls', async () => {
    const json = { input: { header_line: 3 }, commit_interval: '50', max_failures: 0, http: { tls: null }, name: null };
    expect(await load(JSON.stringify(json, null, '\t'), 'job.json')).toEqual(
      Job.fromPartial({ input: { headerLine: 3 }, commitInterval: 50, maxFailures: 0, http: {} }),
    );
  });

  test('keeps the source text of scalars', async () => {
    const job = await load('name: 1e3\naccept: [404]\nparameters: {zip: 01234, v: 1.10, on: TRUE, 01: a, 1: b, s: ""}');
    expect(job).toMatchObject({ name: '1e3', accept: ['404'] });
    expect(job.parameters).toEqual({ zip: '01234', v: '1.10', on: 'TRUE', '01': 'a', 1: 'b', s: '' });
  });

  test('keeps any text that JSON can hold', () =>
    fc.assert(
      fc.asyncProperty(fc.string({ unit: 'grapheme' }), async (text) => {
        const job = await load(JSON.stringify({ parameters: { text } }), 'job.json');
        expect(job.parameters.text).toBe(text);
      }),
      { seed: 1 },
    ));

  test.each([
    'partition: {sequential: {}}\nhttp: {tls: {}}',
    'partition:\n  sequential:\nhttp:\n  tls:\nparameters:\naccept:',
    'partition: {sequential}\nhttp: {tls: }',
  ])('has an empty message present in %j', async (text) => {
    expect(await load(text)).toEqual(Job.fromPartial({ partition: { sequential: {} }, http: { tls: {} } }));
  });

  test('takes a map or a list as JSON text, where a value is converted like a cell', async () => {
    const job = await load(`
parameters:
  tags: [a, "1", 2.50, 01234, True, null]
  owner:
    id: 12345678901234567890
    address: {city: "{city}"}
variables: {limits: {type: VARIANT, value: {daily: 5}}}
`);
    expect(job.parameters).toEqual({
      tags: '["a","1",2.50,"01234",true,null]',
      owner: '{"id":12345678901234567890,"address":{"city":"{city}"}}',
    });
    expect(job.variables.limits.value).toBe('{"daily":5}');
  });

  test('may use anchors and merge keys, with its own keys winning', async () => {
    const job = await load(`
parameters: &shared {region: &region EU, tier: gold}
name: *region
variables:
  a: &fixed {value: 1, readOnly: true}
  b: {read_only: false, <<: *fixed}
http:
  query:
    tier: silver
    <<: [*shared, {region: US, page: 1}]
`);
    expect(job.name).toBe('EU');
    expect(job.variables.b).toMatchObject({ value: '1', readOnly: false });
    expect(job.http.query).toEqual({ region: 'EU', tier: 'silver', page: '1' });
  });

  test.each(['utf8', 'utf16le'])('may be %s with a byte order mark and Windows line ends', async (encoding) => {
    const job = await load(Buffer.from('\ufeffname: Zürich\r\nconcurrency: 2\r\n', encoding));
    expect(job).toMatchObject({ name: 'Zürich', concurrency: 2 });
  });
});

describe('a mistake is refused with its line', () => {
  test.each([
    ['concurency: 4', 2, 'unknown key "concurency". Did you mean "concurrency"?'],
    ['output:\n  feilds:\n    - a', 3, 'unknown key "feilds" in output. Did you mean "fields"?'],
    ['rejects: {destination: x}', 2, 'of: file.'],
    ['http:\n  blanks: AS_NULL', 3, 'unknown key "blanks" in http. It belongs one level further out.'],
    ['grpc:\naddress: localhost:1', 3, 'unknown key "address". It belongs under grpc.'],
    ['partition: {fixedCount:4}', 2, 'Put a space after "fixedCount:".'],
    ['partition: {sequential: {size: 1}}', 2, 'It takes no keys.'],
    ['name: b', 2, 'name is given twice, here and on line 1.'],
    ['rateLimit: 1\nrate_limit: 2', 3, 'rate_limit is given twice, here and on line 2.'],
    ['parameters:\n  a: 1\n  a: 2', 4, 'parameters.a is given twice, here and on line 3.'],
    ['grpc: {}\nhttp: {}', 3, 'http cannot go with grpc on line 2.'],
    ['partition:\n  sequential:\n  fixedSize: 5', 4, 'partition.fixedSize cannot go with partition.sequential'],
    ['concurrency: many', 2, 'concurrency must be a whole number, not "many".'],
    ['concurrency: 1.5', 2, 'must be a whole number'],
    ['concurrency: [1]', 2, 'must be a whole number, not a list.'],
    ['concurrency: -1', 2, 'cannot be negative'],
    ['concurrency: 5000000000', 2, 'must be at most 4294967295'],
    ['concurrency:', 2, 'concurrency has no value'],
    ['concurrency: 0', 2, 'concurrency must be more than 0'],
    ['commitInterval: 0', 2, 'must be more than 0'],
    ['rateLimit: 0', 2, 'must be more than 0'],
    ['partition: {fixedSize: 0}', 2, 'must be more than 0'],
    ['partition: {fixedCount: 0}', 2, 'must be more than 0'],
    ['timeout: 0s', 2, 'must be more than 0'],
    ['ratePeriod: 0ms', 2, 'must be more than 0'],
    ['timeout: 30', 2, 'timeout must be a duration such as 500ms'],
    ['maxFailurePercent: 5%', 2, 'must be a number'],
    ['maxFailurePercent: -1', 2, 'must be from 0 to 100'],
    ['adaptive: yes', 2, 'must be true or false'],
    ['grpc: {descriptorSet: shop.binpb}', 2, 'must be base64'],
    ['input: {types: {a: FLOAT}}', 2, 'input.types.a must be one of STRING, INTEGER, REAL'],
    ['input: rows.csv', 2, 'input must be a map of file, text'],
    ['accept: NOT_FOUND', 2, 'accept must be a list'],
    ['output:\n  fields:\n    - a\n    - b: c', 5, 'output.fields[1] must be text, not a map.'],
    ['mapping: {a: [b]}', 2, 'mapping.a must be text, not a list.'],
    ['parameters: {a: null}', 2, 'parameters.a is null'],
    ['input:\n  comment: #', 3, 'input.comment has no value'],
    ['input:\n  delimiter: |\n  file: a.csv', 3, 'input.delimiter has no value'],
    ['input:\n  delimiter: ,', 3, 'Put quotes around a value that starts with punctuation.'],
    ['parameters:\n  a: !important', 3, 'Put quotes around a value that starts with punctuation.'],
    ['input:\n  file: "C:\\data\\rows.csv"', 3, 'Put single quotes around a value with backslashes.'],
    ['mapping:\n  a: {name}', 3, 'quote it: "{name}"'],
    ['parameters:\n  a: {secret:TOKEN}', 3, 'quote it: "{secret:TOKEN}"'],
    ['parameters:\n  a: {b: {day}}', 3, 'parameters.a.b is read as a map'],
    ['mapping:\n  a: {Street}, {City}', 3, 'Put quotes around a value with a {template}.'],
    ['output: {file: out-{day}.csv}', 2, 'Put quotes around a value with a {template}.'],
    ['input:\n\tfile: a.csv', 3, 'not valid YAML or JSON. Tabs'],
    ['---\nname: b', 2, 'a second YAML document starts here'],
    ['mapping: {a: *Temp}', 2, 'no &Temp comes before *Temp'],
    ['parameters: &all {a: *all}', 2, '*all is inside the value that it stands for'],
  ])('%j', async (text, line, complaint) => {
    const message = await refusalOf(load(`name: a\n${text}\n`));
    expect(message).toMatch(new RegExp(`^job.yaml, line ${line}: `));
    expect(message).toContain(complaint);
  });

  test('aliases that multiply', async () => {
    const levels = Array.from({ length: 30 }, (_, i) => `  p${i + 1}: &p${i + 1} [*p${i}, *p${i}]`);
    expect(await refusalOf(load(['parameters:', '  p0: &p0 x', ...levels].join('\n')))).toContain('aliases are used');
  });

  test('text that is not UTF-8', async () => {
    const message = await refusalOf(load(Buffer.from('input: {}\nname: Zürich', 'latin1')));
    expect(message).toContain('job.yaml, line 2: this is not UTF-8');
  });
});

describe('a file that is not a job', () => {
  test('is missing, or a folder', async () => {
    expect(await refusalOf(loadJobFile(join(folder, 'absent.yaml')))).toContain('absent.yaml: there is no such file');
    expect(await refusalOf(loadJobFile(folder))).toContain('it is a folder');
  });

  test.each(['', ' \n', '# nothing yet\n', '---\n'])('holds only %j', async (text) => {
    expect(await refusalOf(load(text))).toContain('job.yaml is empty');
  });

  test.each([
    ['rows.csv', 'id,name\n1,Ada\n'],
    ['rows.JSONL', '{"name":"Ada"}\n'],
    ['rows.txt', 'id;name\n1;Ada\n'],
    ['rows.dat', '"id","name"\n"1","Ada"\n'],
    ['rows.json', '[{"id": 1}]'],
  ])('is the data file %s', async (name, text) => {
    expect(await refusalOf(load(text, name))).toContain('A data file goes after --input');
  });

  test('is too large to be one', async () => {
    const path = join(folder, 'large');
    await writeFile(path, '');
    await truncate(path, 17 * 2 ** 20);
    expect(await refusalOf(loadJobFile(path))).toContain('too large for a job file');
  });
});
