import { read, refusal } from '../fixtures/read';

const TABLE = 'id,name,amount\n1,Ann,5\n2,Bob,6\n3,Cy,7\n';
const CLEAN = {
  fields: ['id', 'name', 'amount'],
  rows: [
    ['1', 'Ann', '5'],
    ['2', 'Bob', '6'],
    ['3', 'Cy', '7'],
  ],
};
const belowHeader = (lines) => TABLE.replace('\n', `\n${lines}\n`);

describe('the header', () => {
  test.each([
    ['a title', 'Sales\n', 2, ['1 title line above the header']],
    ['a padded title', 'Sales,,\n,,\n', 3, ['1 title line above the header', '1 blank line']],
    ['export details', 'Account,12\nBy,Al\n', 3, ['2 title lines above the header']],
    [
      'details as wide as the table',
      'From,2024-01-01,2024-02-01\n\n',
      3,
      ['1 title line above the header', '1 blank line'],
    ],
    ['comments', '# a, b, c\n#\n# "open\n', 4, ['3 comment lines']],
  ])('is found below %s', async (_, above, headerLine, skipped) => {
    expect(await read(above + TABLE)).toMatchObject({ ...CLEAN, layout: { hasHeader: true, headerLine, skipped } });
  });

  test('may be all there is', async () => {
    expect(await read('id,name')).toMatchObject({ fields: ['id', 'name'], rows: [] });
  });

  test('may name years', async () => {
    expect((await read('country,2023,2024\nFR,1.5,2\n')).fields).toEqual(['country', '2023', '2024']);
  });

  test('loses no column to a repeated or missing name', async () => {
    const { fields } = await read('a ,,a,a_2,\n1,2,3,4,5\n');
    expect(fields).toEqual(['a', 'column_2', 'a_3', 'a_2', 'column_5']);
  });

  test.each(['1,Ann\n2,Bob\n', 'C-01,Ann\nC-02,Bob\n', 'a@b.example,Ann\n', 'Ann,2024-01-31\nBob,2024-02-01\n'])(
    'is missing from %j, which needs fields',
    async (text) => {
      expect(await refusal(text)).toMatch(/line 1: .*looks like data.*input\.fields/);
      const { lines, layout } = await read(text, { fields: ['a', 'b'] });
      expect([lines[0], layout.hasHeader]).toEqual([1, false]);
    },
  );

  test('is not guessed when the lines above it could be one', async () => {
    expect(await refusal('name\nLee, Ann\nRay, Bob\n')).toMatch(/headerLine: 1 or .*headerLine: 2.*input\.delimiter/);
    expect(await refusal(`Report,Sales,EU\n\n${TABLE}`)).toMatch(/headerLine: 1 or .*headerLine: 3/);
  });

  test('is not a row that is too long', async () => {
    expect(await refusal('id,name\n1,Al\n2,Bo,extra\n3,Cy,5\n4,Di,6\n')).toContain('input.headerLine: 1');
  });

  test.each([
    'sku,name\nA1,Bolt,steel\nA2,Nut,12\nA3,Cap,4\n',
    'sku\nA1,steel\nA2,12\nA3,4\n',
    'name,city\n\nAl,Rome,vip\nBo,Oslo,no\n',
    'id,first_name\nA-1,Smith, John\nA-2,Al,3\nA-3,Cy\n',
    'name,amount,note\nAl,3\n\nBo,lots\nCy,4\nDi,5\n',
  ])('of %j is not dropped as a title', async (text) => {
    expect(await refusal(text)).toContain('input.headerLine: 1');
    expect((await read(text, { headerLine: 1 })).lines[0]).toBeLessThan(4);
  });

  test('is found below a title with a comma', async () => {
    expect(await read(`Sales, March\n\n${TABLE}`)).toMatchObject(CLEAN);
  });

  test.each([
    ['# name,city\n', undefined],
    ['## "name","city"\n\n', '#'],
    ['# name,city\n# -----\n#\n', undefined],
    ['# name,city,\n', undefined],
    ['#name,city\n', '#'],
    ['// name,city\n', '//'],
  ])('may be the comment in %j, above words or numbers', async (above, comment) => {
    for (const city of ['Rome', 'n/a', '7']) {
      const text = `${above}Al,${city}\nBo,${city === 'Rome' ? 'Oslo' : 8}\n`;
      expect(await refusal(text, { comment })).toMatch(/line 1: .*"name, city".*input\.headerLine: 1 /);
      const { fields, rows } = await read(text, { comment, headerLine: 1 });
      expect([fields, rows.length, rows[0]]).toEqual([['name', 'city'], 2, ['Al', city]]);
    }
  });

  test.each([
    '# name\nAl\nBo\n',
    '#name,city\n# note\nAnn,Oslo\n',
    'name\n\nLee, Ann\nRay, Bob\n',
    'name,\n\nAl,Rome\nBo,Oslo\n',
    'name\nCher\n\nLee, Ann\nRay, Bob\nMay, Di\n',
    'route\n\nKansas City,Mexico City\nQuebec City,Panama City\n',
  ])('is not taken from the words of the first row in %j', async (text) => {
    expect(await refusal(text)).toMatch(/line 1: the column names could be .*input\.headerLine: 1 /);
  });

  test.each([
    'Contacts\n\nFull name,homeCity\nAl,Rome\n',
    '# Exported by hand, do not edit\nname,city\nAl,Rome\n',
    '# Exported,2024-01-31\nwho,where\nAl,Rome\n',
    'Contacts:\n\nwho,where\nAl,Rome\n',
    '# Those who came to the party\nwho\nAl\n',
  ])('is found above words in %j', async (text) => {
    expect((await read(text)).rows.map(([first]) => first)).toEqual(['Al']);
  });

  test('keeps a # that is part of a name', async () => {
    for (const name of ['#', '#id', '# of parts']) {
      expect((await read(`${name},b\n1,2\n`, { headerLine: 1 })).fields).toEqual([name, 'b']);
    }
  });

  test('of one column of decimal commas needs delimiter', async () => {
    expect(await refusal('amount\n1,5\n2,5\n')).toContain('input.delimiter');
    expect((await read('amount\n1,5\n2,5\n', { delimiter: ';' })).rows).toEqual([['1,5'], ['2,5']]);
  });

  test.each(['', '\n', '\uFEFF'])('is skipped where it comes again after %j', async (joint) => {
    const { rows, layout } = await read(TABLE + joint + TABLE);
    expect(rows).toEqual([...CLEAN.rows, ...CLEAN.rows]);
    expect(layout.skipped).toContain('1 repeat of the header');
  });

  test('of one column comes again among numbers, but is a value among words', async () => {
    expect((await read('id\n1\nid\n2\n')).lines).toEqual([2, 4]);
    expect((await read('word\nbird\nword\n')).lines).toEqual([2, 3]);
  });

  test('is where headerLine says, whatever stands above it', async () => {
    expect(await read(`"Big" sale;x;y\n"open\n${TABLE}`, { headerLine: 3 })).toMatchObject(CLEAN);
    expect(await refusal(TABLE, { headerLine: 9 })).toContain('line 9: input.headerLine');
    expect(await refusal(TABLE, { headerLine: 2, dataLine: 2 })).toContain('input.dataLine must be below');
  });

  test('is not sent as a row when fields repeats it, and can be replaced by fields', async () => {
    expect(await refusal(TABLE, { fields: CLEAN.fields })).toContain('repeats input.fields');
    const fields = ['a', 'b', 'c'];
    expect(await read(TABLE, { fields, headerLine: 1 })).toMatchObject({ fields, rows: CLEAN.rows });
  });
});

describe('lines below the header', () => {
  test('of a TOA5 file are skipped', async () => {
    expect(await read(`"TOA5","site"\n${belowHeader('"RN","","mm"\n"","",""')}`)).toMatchObject(CLEAN);
  });

  test('of an RDB file are skipped', async () => {
    const { rows, layout } = await read(`# gauge\n${belowHeader('5n,15s,8n').replaceAll(',', '\t')}`);
    expect(rows).toEqual(CLEAN.rows);
    expect(layout.skipped).toContain('1 line of units or formats below the header');
  });

  test.each([',,EUR', 'no.,text,EUR'])('such as %j need dataLine', async (units) => {
    expect(await refusal(belowHeader(units))).toMatch(/line 2: .*input\.dataLine: 3/);
    expect(await read(belowHeader(units), { dataLine: 3 })).toMatchObject(CLEAN);
  });

  test('are rows when they only have a bad value', async () => {
    expect((await read('name,amount\nAnn,lots\nBob,6\n')).lines).toEqual([2, 3]);
  });
});

describe('a line that starts with #', () => {
  test('is a comment when it could not be a row', async () => {
    expect(await read(belowHeader('# checked, twice'))).toMatchObject(CLEAN);
    expect((await read('id\n1\n# note\n2\n')).lines).toEqual([2, 4]);
  });

  test.each([
    [belowHeader('# of parts,Di,8'), 2],
    [belowHeader('#4,"Di\nDo",8'), 2],
    [`#${TABLE}`, 1],
    ['colour\n#ff0000\n', 2],
  ])('is ambiguous in %j', async (text, line) => {
    expect(await refusal(text)).toMatch(new RegExp(`line ${line}: .*input.comment: "#".*input.comment: ""`));
  });

  test('is what the setting says', async () => {
    expect(await read(belowHeader('#4,Di,8'), { comment: '#' })).toMatchObject(CLEAN);
    expect((await read(belowHeader('#4,Di,8'), { comment: '' })).rows[0]).toEqual(['#4', 'Di', '8']);
  });
});

test.each([
  ['Total,,18', 'Total'],
  [',Total,18', ',Total'],
])('a last line %j is refused until the setting says what it is', async (totals, comment) => {
  const text = `${TABLE}${totals}\n`;
  expect(await refusal(text)).toMatch(new RegExp(`line 5: .*input.comment: "${comment}"`));
  expect(await read(text, { comment })).toMatchObject(CLEAN);
  expect((await read(text, { comment: '' })).rows).toHaveLength(4);
});

test.each([
  'id,name,amount\n1,a,3\n2,b,4\n3,Total,7\n',
  'note,measure,amount\n,Total,3\n,Net,4\n,Total,7\n',
  'company,stations\nNorth,30\nSouth,40\nTotal,35\n',
])('Total is a value in %j', async (text) => {
  expect((await read(text)).rows).toHaveLength(3);
});
