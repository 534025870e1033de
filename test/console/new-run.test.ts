import { buffer } from 'node:stream/consumers';
import { startLoopbackServer } from '../support/loopback-server';
import { customers, startTarget } from '../support/target';
import { describeWithChromium } from './chromium';
import {
  button,
  card,
  chooseFile,
  download,
  expectState,
  expectText,
  field,
  jobFileText,
  markedLine,
  page,
  rowcall,
  saveLater,
  server,
  unfold,
  withConsole,
  work,
  writeJobFile,
} from './console-page';

const URL_FIELD = 'URL, or paste a curl command';

function paste(label, text) {
  return field(label).evaluate((input, pasted) => {
    const clipboardData = new globalThis.DataTransfer();
    clipboardData.setData('text', pasted);
    input.dispatchEvent(new globalThis.ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
  }, text);
}

describeWithChromium('the form for a new run', () => {
  withConsole();
  beforeEach(() => page.goto('/new'));

  test('it goes from a file to its output, and its job file does the same', async () => {
    using target = await startTarget();
    const input = 'Export of May\n\nKunde;name;amount\n1;Ann;5\n2;Bo;7\n';
    await chooseFile('may {2}.csv', input);
    await expectText('2 rows · 3 columns · separated by ";"');
    await field('Address').fill(target.grpc.address);
    await button('List methods').click();
    await field('Source of id').fill('Kunde');
    await button('Dry run').click();

    await expectText('column "Kunde"');
    await expectText('{"id":"1","name":"Ann","amount":5}', card('Dry run'));
    expect(target.calls).toEqual([]);
    work.write('may.yaml', await jobFileText());
    work.write('may {2}.csv', input);
    await button('Start').click();
    await expectState('Completed');

    expect((await work.rowcall('run', 'may.yaml', '--output', 'out.csv', '--server', server.address)).code).toBe(0);
    expect((await download('Output')).text).toBe(work.read('out.csv'));
  });

  test.each([
    ['json', 'JSON array'],
    ['parquet', 'Parquet'],
  ])('a .%s file is previewed, run and downloaded with every digit', async (ending, format) => {
    const row = '{"id":9223372036854775807,"tags":["a"]}';
    const { id } = await rowcall.run({ name: ending }, { input: Buffer.from(`${row}\n`) });
    await chooseFile(`in.${ending}`, await buffer(rowcall.handle(id).download('output', `in.${ending}`)));
    await expectText(`1 row · 2 columns · ${format}`);
    expect(await card('Input').getByRole('cell').allTextContents()).toEqual(['9223372036854775807', '["a"]']);
    await button('Other').click();
    await button('Start').click();
    await expectState('Completed');

    const [file] = await Promise.all([page.waitForEvent('download'), button(`Download ${ending}`).click()]);
    expect(file.suggestedFilename().endsWith(`.${ending}`)).toBe(true);
    const { id: dataset, layout } = await rowcall.upload(await file.path());
    expect(layout.format).toBe(ending === 'json' ? 'JSON_ARRAY' : 'PARQUET');
    expect((await rowcall.datasets.inspect({ dataset })).firstRows).toMatchObject([{ json: row }]);
  });

  test('the form and the job file are in step, and each marks an error where it is', async () => {
    using service = await startLoopbackServer(({ body }) => [200, { declined: body.includes('1.234') }]);
    await writeJobFile(
      `# Prices\nhttp:\n  url: ${service.url}\n  body: {zip: 01234}\nmax_failures: 1 # at most\nratelimit: 5\n`,
    );
    expect(await markedLine('Job file')).toBe('ratelimit: 5');
    await expectText('Did you mean "rateLimit"?', card('Job file'));
    expect(await field('Rows that may fail').inputValue()).toBe('1');

    await writeJobFile((await jobFileText()).replace('ratelimit: 5', 'blanks: AS_NULL\ncommitInterval: 7'));
    await chooseFile('prices.csv', 'sku;price\na;1,234\nb;2,500\nc;\n');
    await field('Calls at once in each').fill('1.5');
    await expectText('concurrency must be a whole number, not "1.5".', card('Check and start'));
    await field('Calls at once in each').fill('99999');
    await button('Dry run').click();
    await expectText('the limit is 10000', card('Job file'));
    expect(await markedLine('Job file')).toBe('concurrency: 99999');
    await field('Calls at once in each').fill('');
    expect(await page.getByRole('alert').count()).toBe(0);

    await field('Rows that may fail').fill('2');
    await page.getByLabel('JSON or YAML').fill('{"item": {"price": "{price}"}, "account": 12345678901234567890}');
    await unfold('How values are read');
    await field('Read price as').selectOption('REAL');
    await field('Decimal mark').selectOption(',');
    await unfold('Judging replies');
    await field('Reject the row if').fill('reply.declined && "too dear"');
    expect(await jobFileText()).toMatch(/# Prices\n[^]*max_failures: 2 # at most\n[^]*commitInterval: 7\n/);
    await button('Start').click();

    await expectText('too dear', card('Rejected rows'));
    await expectState('Completed');
    expect(service.requests[0].body).toBe('{"item":{"price":1.234},"account":12345678901234567890}');
    expect(service.requests[2].body).toContain('"price":null');
  });

  test('a file is read anew when a setting changes, and after a reload it must be chosen for that', async () => {
    await chooseFile('in.csv', 'id,mm\n,(mm)\n1,5\n2,6\n3,7\n#4,8\n');
    await expectText('input.dataLine: 3');
    await field('First data line').fill('3');
    await field('Comment prefix').fill('""');
    await expectText('4 rows · 2 columns');

    await page.reload();
    await expectText('4 rows · 2 columns');
    await field('First data line').fill('4');
    await expectText('Choose in.csv again');
    expect(await button('Start').isDisabled()).toBe(true);
  });

  test('a file that is corrected is sent as it is now, or not at all', async () => {
    using target = await startTarget();
    await writeJobFile(`grpc: ${JSON.stringify(target.grpc)}`);
    work.write('fix.csv', 'id,name\n1,Old\n');
    await field('Input file').setInputFiles(work.path('fix.csv'));
    await expectText('Old', card('Input'));
    saveLater('fix.csv', 'id,name\n1,New\n');
    await button('Start').click();
    await expectText('fix.csv has changed or moved since you chose it');

    await field('Input file').setInputFiles(work.path('fix.csv'));
    await expectText('New', card('Input'));
    await button('Start').click();
    await expectState('Completed');
    expect(target.calls.map(({ request }) => request.name)).toEqual(['New']);
  });

  test('a pasted curl command becomes the job, or says what it cannot honour', async () => {
    using service = await startLoopbackServer();
    await chooseFile('curl.csv', customers(1));
    await button('HTTP').click();
    await paste(URL_FIELD, `curl -F file=@a.png ${service.url}`);
    await expectText("curl's -F has no counterpart here");
    await paste(
      URL_FIELD,
      `curl -sX PUT '${service.url}/shops/{id}' \\\n  -H 'X-Key: k1' -d '{"name": "{name}", "zip": "7", "n": 7}'`,
    );
    expect(await field('Headers').inputValue()).toBe('x-key: k1');
    await button('Start').click();

    await expectState('Completed');
    expect(service.requests).toMatchObject([
      { method: 'PUT', url: '/shops/1', headers: { 'x-key': 'k1' }, body: '{"name":"Shop 1, Ltd","zip":"7","n":7}' },
    ]);
  });

  test('credentials go only to the address that they were entered for', async () => {
    using target = await startTarget();
    using service = await startLoopbackServer();
    await chooseFile('keys.csv', customers(1));
    await button('HTTP').click();
    await field(URL_FIELD).fill('http://127.0.0.1:1/first');
    await unfold('Auth');
    await field('Authorization').fill('Bearer for-the-first');
    await field('Client secret').fill('also-for-the-first');

    await button('gRPC').click();
    await field('Address').fill(target.grpc.address);
    await button('List methods').click();
    await field('Source of id').waitFor();
    expect(await jobFileText()).not.toContain('for-the-first');

    await button('HTTP').click();
    expect(await field('Headers').inputValue()).toBe('authorization: Bearer for-the-first');
    await field(URL_FIELD).fill(service.url);
    await expectText('Entered for http://127.0.0.1:1: http.headers.authorization, auth.oauth2.');
    await expectText('once you have chosen where the credentials go');
    await button('Remove them').click();
    await button('Start').click();
    await expectState('Completed');
    expect(service.requests[0].headers).not.toHaveProperty('authorization');
  });
});
