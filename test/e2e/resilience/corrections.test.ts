import { gunzipSync } from 'node:zlib';
import { collect } from '../../support/collect';
import { shareServer } from './shared-server';

const server = shareServer();

const PICKY = {
  source: "export function consume(row, ctx) { if (row.ok === 'no') throw new Error('no'); ctx.route(row); }",
};
const jsonLines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

/** Runs the rows through a script that rejects those whose `ok` is "no". */
async function rejecting(text, more = {}) {
  const run = await server.client.run({ input: { text }, script: PICKY, maxFailures: 9, ...more });
  expect(run.result).toBe('COMPLETED');
  return handing(server.client.handle(run.id));
}

function handing(handle) {
  const bytes = async (what, name) => Buffer.concat(await collect(handle.download(what, name)));
  return {
    handle,
    bytes,
    rejects: async (name = 'r.csv') => String(await bytes('rejects', name)),
    /** Resolves to the output as JSON Lines. */
    redrive: async (corrections, options) => {
      const run = await handle.redrive({ corrections: Buffer.from(corrections), ...options });
      expect(run.result).toBe('COMPLETED');
      return String(await bytes('output', 'o.jsonl'));
    },
  };
}

const GOOD = { ok: 'yes', n: 5, flag: false, tags: ['x'], zip: '99', day: '2025-01-20', note: 'a' };
const BAD = { ok: 'no', n: 100, flag: true, tags: { a: [1] }, zip: '00123', day: '2025-03-14', note: '' };

test.each(['r.csv', 'r.tsv', 'r.jsonl'])('untouched cells keep their types through %s', async (name) => {
  const odd = { ...BAD, n: null, zip: '\\N', day: '=1+1', note: '#1,\n"x"' };
  const { rejects, redrive } = await rejecting(jsonLines(GOOD, BAD, odd));
  const corrected = (await rejects(name)).replaceAll(/(^|"ok":")no/gm, '$1ok');
  expect(await redrive(corrected)).toBe(jsonLines(GOOD, { ...BAD, ok: 'ok' }, { ...odd, ok: 'ok' }));
});

test.each(['r.xlsx', 'r.csv.gz', 'r.jsonl'])('%s can be handed back as it is', async (name) => {
  const { handle, bytes, rejects } = await rejecting(jsonLines(GOOD, BAD, { ok: 'no', n: 0.1 + 0.2 }));
  const before = await rejects('r.jsonl');
  await handle.redrive({ corrections: await bytes('rejects', name) });
  expect(String(gunzipSync(await bytes('rejects', 'r.jsonl.gz')))).toBe(before);
});

test("edited cells take their column's type", async () => {
  const { redrive } = await rejecting(jsonLines(GOOD, { ...BAD, n: 'many' }, BAD));
  const header = 'ok;n;flag;tags;zip;day;note;_line\n';
  await expect(redrive(`${header}ok;lots;WAHR;[];1;;;3`)).rejects.toThrow('line 2, column "n": "lots" is not a number');
  await expect(redrive(`${header}ok;1;WAHR;[];4,2E+12;;;3`)).rejects.toThrow('has lost its digits');
  expect(await redrive(`${header}ok;2,5;FALSCH;[2];456;15.03.2025;7;2\n;;;;;;;\n`)).toBe(
    jsonLines(GOOD, { ok: 'ok', n: 2.5, flag: false, tags: [2], zip: '456', day: '2025-03-15', note: '7' }),
  );
});

test('in JSON Lines, another type is a correction', async () => {
  const { rejects, redrive } = await rejecting(jsonLines({ ok: 'no', n: '100' }));
  expect(await redrive((await rejects('r.jsonl')).replace('"no"', '"ok"').replace('"100"', '100'))).toBe(
    '{"ok":"ok","n":100}\n',
  );
});

describe('after a spreadsheet', () => {
  const input = 'tag,ok,zip,id,day,paid,price,name\n"#1",no,00123,12345678901234567890,2025-03-04,true,1.50,Zoë\n';
  const asCsv = async ({ bytes }) => String(await bytes('output', 'o.csv'));
  const header = 'tag,ok,zip,id,day,paid,price,name,_line,_code,_error\r\n';
  const american = `\uFEFF${header}#1,ok,123,1.23457E+19,3/4/2025,TRUE,1.5,ZoÃ«,2,X,no\r\n`;
  const german = `${header.replaceAll(',', ';')}#1;ok;123;1,23457E+19;04.03.2025;WAHR;1,5;Zoë;2;X;no\r\n`;

  test.each([
    ['UTF-8', Buffer.from(american), {}],
    ['Windows-1252', Buffer.from(german, 'latin1'), { encoding: 'windows-1252' }],
    ['UTF-16', Buffer.from(`\uFEFF${german.replaceAll(';', '\t')}`, 'utf16le'), {}],
  ])('has saved it in %s, only the edit counts', async (_, file, options) => {
    const run = await rejecting(input);
    await run.redrive(file, options);
    expect(await asCsv(run)).toBe(input.replace(',no,', ',ok,'));
    expect((await run.handle.describe()).report.warnings.join()).toMatch(/cells keep their values.*"123" for "00123"/);
  });

  test('an edit that looks like its work is taken when it is vouched for, or the other rows show it', async () => {
    const text = 'ok,zip\nno,007\nno,008\nno,009\n';
    const [vouched, shown] = [await rejecting(text), await rejecting(text)];
    await vouched.redrive('ok,zip,_line\nok,7,2\n', { asTyped: true });
    await shown.redrive('ok,zip,_line\nok,7,2\nno,008,3\nno,009,4\n');
    expect([await asCsv(vouched), await asCsv(shown)]).toEqual(['ok,zip\nok,7\n', 'ok,zip\nok,7\n']);
  });

  test('an edited date is read as the untouched ones are shown', async () => {
    const run = await rejecting('ok,day\nno,2025-03-04\nno,2025-06-07\n');
    await expect(run.redrive('ok,day,_line\nok,3/5/2025,2\n')).rejects.toThrow('could be 2025-05-03 or 2025-03-05');
    await run.redrive('ok,day,_line\nok,3/5/2025,2\nok,6/7/2025,3\n');
    expect(await asCsv(run)).toBe('ok,day\nok,2025-03-05\nok,2025-06-07\n');
  });

  test('a ragged row that was not edited is still ragged', async () => {
    const run = await rejecting('ok,zip\nyes,1\nyes,2\nyes,007,x\nyes\n');
    await run.redrive('ok,zip,_line\nyes,7,4\nyes,3,5\n');
    expect(await asCsv(run)).toBe('ok,zip\nyes,1\nyes,2\nyes,3\n');
    expect(await run.rejects()).toMatch(/\nyes,007,4,BAD_ROW/);
  });
});

test.each([
  ['our own names', { _line: 7, 'input._line': 8, _code: 'c', _row: 1 }],
  ['names that look like values', { 2024: 7, 2025: 8, '2025-03-04': 9, '=x': 1 }],
])('an input may have %s', async (_, cells) => {
  const { rejects, redrive, handle } = await rejecting(jsonLines({ ...cells, ok: 'no' }));
  await redrive((await rejects()).replace(',no,', ',ok,'));
  expect(await collect(handle.rows())).toEqual([{ ...cells, ok: 'ok' }]);
});

test('rows of two inputs that share a line are told apart', async () => {
  const source = (name) => ({
    name,
    job: {
      input: { text: `ok,from\nno,${name}\n` },
      script: { source: 'export function consume(row, ctx) { ctx.route(row); }' },
    },
  });
  const both = { name: 'both', from: ['a', 'b'], job: { script: PICKY, maxFailures: 2 } };
  const run = await server.client.run({ nodes: [source('a'), source('b'), both] });
  const { rejects, redrive } = handing(await server.client.handle(run.id).node('both'));
  const [header, first, second] = (await rejects()).split('\n');
  expect(header).toBe('ok,from,_line,_code,_error,_row');
  await expect(redrive('ok,from,_line\nok,b,2\n')).rejects.toThrow('several rejected rows come from line 2');
  expect(await redrive(`${header}\n${second.replace('no,', 'ok,')}\n${first}\n`)).toBe('{"ok":"ok","from":"b"}\n');
});
