import { Status } from 'nice-grpc';
import { join } from 'node:path';
import { startS3 } from '../../support/s3';
import { customers, scoredCustomers } from '../../support/target';
import { until } from '../../support/until';
import { ROOT, Workspace } from '../../support/workspace';
import { scoring } from '../scoring';

const IN_S3 = {
  input: { file: 's3://lake/team/in/*.csv' },
  output: { file: 's3://lake/team/out.csv' },
  rejects: { file: 's3://lake/team/bad.csv' },
  maxFailures: 1,
};
const isCompletion = ({ method, url }) => method === 'POST' && url.includes('uploadId');

test('a server reads and writes under its prefix, also in a redrive, and nowhere else', async () => {
  await using setup = await scoring(0, IN_S3);
  const { work, target } = setup;
  using s3 = await startS3(work);
  await s3.put('team/in/a.csv', customers(3));
  const [open, closed] = await Promise.all([work.serve('--allow-bucket', 'lake/team'), work.serve('--data', 'other')]);

  const refusals = await Promise.all([
    work.rowcall('run', 'job.json', '--server', closed.address),
    ...['teams/a.csv', 'team/../a.csv'].map((key) =>
      work.rowcall('run', '--input', `s3://lake/${key}`, '--server', open.address),
    ),
  ]);
  expect(refusals.map(({ stderr }) => stderr)).toEqual(
    ['no --allow-bucket', 'is outside', '".."'].map((text) => expect.stringContaining(text)),
  );
  expect(s3.requests).toEqual([]);

  // The command has no keys that work, so the server must do it all.
  work.env.AWS_ACCESS_KEY_ID = 'nobody';
  target.before = ({ id }) => (id === 2 ? Promise.reject({ code: Status.INVALID_ARGUMENT, details: 'no' }) : undefined);
  const { json: run } = await work.rowcall('run', 'job.json', '--server', open.address, '--json');
  expect(await s3.get('team/bad.csv')).toContain('s3://lake/team/in/a.csv,3,INVALID_ARGUMENT');

  const written = await s3.get('team/bad.csv');
  const corrected = written.replace('Shop 2', 'Shop two');
  await s3.put('team/bad.csv', corrected);
  expect(await work.rowcall('run', 'job.json', '--server', open.address)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('s3://lake/team/bad.csv has been edited'),
  });
  expect([await s3.get('team/bad.csv'), target.calls.length]).toEqual([corrected, 3]);
  await s3.put('team/bad.csv', written);

  target.before = () => {};
  expect(await work.rowcall('redrive', run.id, '--server', open.address)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Wrote s3://lake/team/out.csv'),
  });
  expect(await s3.get('team/out.csv')).toBe(scoredCustomers(3));
  expect((await s3.keys()).sort()).toEqual(['team/bad.csv', 'team/in/a.csv', 'team/out.csv']);
});

describe('an object of several ranges and parts', () => {
  const big = (word) => `id,text\n${Array.from({ length: 1000 }, (_, i) => `${i},${word.repeat(3000)}\n`).join('')}`;
  const copy = (work) => work.rowcall('run', '--input', 's3://lake/in.csv', '--output', 's3://lake/out.csv');

  test.each(['directly', 'through a proxy'])('survives the loss of each kind of connection, %s', async (way) => {
    await using work = new Workspace();
    using s3 = await startS3(work);
    // The store's front serves as the proxy too, and nothing else knows that name.
    const proxied = {
      http_proxy: work.env.AWS_ENDPOINT_URL,
      no_proxy: 'none.test',
      AWS_ENDPOINT_URL_S3: 'http://store.test',
    };
    if (way !== 'directly') Object.assign(work.env, proxied);
    await s3.put('in.csv', big('old'));
    const seen = new Set();
    s3.intercept = (request, response) => {
      // s3rver would take any other host for a bucket.
      request.headers.host = '127.0.0.1';
      const kind = `${request.method} ${request.url.replace(/=[^&]*/g, '')}`;
      if (seen.has(kind) || !seen.add(kind)) return false;
      // The store completes the upload, and its answer is lost.
      if (isCompletion(request)) return !(response.isLost = true);
      if (request.method === 'GET')
        response.writeHead(206, { 'content-length': 100 }).write('id', () => response.destroy());
      else response.destroy();
      return true;
    };
    expect(await copy(work)).toMatchObject({ code: 0 });
    expect((await s3.get('out.csv')) === big('old')).toBe(true);
    expect(s3.requests.filter((request) => request.includes('partNumber=2'))).toHaveLength(1);
  });

  test('is refused if it changes while it is read', async () => {
    await using work = new Workspace();
    using s3 = await startS3(work);
    await s3.put('in.csv', big('old'));
    s3.intercept = async ({ headers: { range } }) => {
      if (range && !range.startsWith('bytes=0-')) await s3.put('in.csv', big('new'));
    };
    expect(await copy(work)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('the object changed while it was being read'),
    });
    expect(await s3.keys()).toEqual(['in.csv']);
  });
});

test('an owner that was approved and then replaced cannot finish its upload', async () => {
  await using work = new Workspace();
  using s3 = await startS3(work);
  const location = `require(${JSON.stringify(join(ROOT, 'dist/libs/connectors/src/locations/s3/s3.js'))}).s3`;
  const write = (text, tag) => `${location}.write('s3://lake/out.csv', [Buffer.from('${text}')], { tag: '${tag}' })`;
  let wake;
  s3.intercept = (request) => isCompletion(request) && !wake && new Promise((resolve) => (wake = resolve));

  const replaced = work.spawn(process.execPath, '--eval', write('old', 'run-1'));
  await until('the first owner is about to commit', () => wake);
  expect(await s3.get('out.csv')).toBeUndefined();
  const takeOver = `${location}.abandon('s3://lake/out.csv', 'run-1').then(() => ${write('new', 'run-2')})`;
  expect(await work.spawn(process.execPath, '--eval', takeOver).ended).toMatchObject({ code: 0 });
  wake(false);

  expect(await replaced.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('NoSuchUpload') });
  expect([await s3.get('out.csv'), await s3.keys()]).toEqual(['new', ['out.csv']]);
});

test('a missing bucket is told from a missing object', async () => {
  await using work = new Workspace();
  using _ = await startS3(work);
  const [bucket, object] = await Promise.all(
    ['pond', 'lake'].map((it) => work.rowcall('inspect', `s3://${it}/a.csv`, '--data', it)),
  );
  expect(bucket.stderr).toContain('Cannot read s3://pond/a.csv: there is no such bucket');
  expect(object.stderr).toContain('Cannot read s3://lake/a.csv: there is no such object');
});

test('a pattern finds its objects on every page of a long listing', async () => {
  await using work = new Workspace();
  using s3 = await startS3(work);
  for (const name of ['a', 'm', 'z']) await s3.put(`in/${name}.csv`, `id\n${name}1\n`);
  // S3 ends a page after 1,000 keys, and may end one sooner.
  s3.intercept = (request, response) => {
    const query = new URL(request.url, 'http://127.0.0.1').searchParams;
    if (query.get('list-type') !== '2' || query.get('prefix') !== 'in/') return false;
    const page = Number(query.get('continuation-token'));
    const others = Array.from({ length: 999 }, (_, i) => `in/other-${page}-${i}.txt`);
    const keys = [[...others, 'in/a.csv'], [], ['in/m.csv', 'in/z.csv']][page];
    const contents = keys.map((key) => `<Contents><Key>${key}</Key></Contents>`).join('');
    const next = page < 2 ? `<NextContinuationToken>${page + 1}</NextContinuationToken>` : '';
    response.end(`<ListBucketResult><IsTruncated>${page < 2}</IsTruncated>${next}${contents}</ListBucketResult>`);
    return true;
  };
  const { stdout } = await work.rowcall('run', '--input', 's3://lake/in/*.csv', '--output', '-');
  expect(stdout).toBe('id\na1\nm1\nz1\n');
});
