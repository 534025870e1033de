import fc from 'fast-check';
import { read, refusal } from '../fixtures/read';

const CLEAN = {
  fields: ['id', 'name'],
  rows: [
    ['1', 'Lee, Ann'],
    ['2', 'Bob'],
  ],
};

test.each([
  ['commas', 'id,name\n1,"Lee, Ann"\n2,Bob\n'],
  ['semicolons', 'id;name\n1;Lee, Ann\n2;Bob'],
  ['tabs', 'id\tname\n1\tLee, Ann\n2\tBob\n'],
  ['pipes', 'id|name\n1|Lee, Ann\n2|Bob\n'],
  ['a sep= line', 'sep=:\nid:name\n1:Lee, Ann\n2:Bob\n'],
  ['mixed line ends', 'id,name\r1,"Lee, Ann"\r\n2,Bob\n'],
  ['quotes everywhere', '"id","name"\n"1","Lee, Ann"\n"",""\n"2","Bob"\n'],
  ['a space after each separator', 'id, name\n1, "Lee, Ann"\n2, Bob\n'],
  ['a space after most separators', 'id, name\n1, "Lee, Ann"\n2,Bob\n'],
  ['a separator after each line', 'id,name,\n1,"Lee, Ann",\n2,Bob,\n'],
  ['a separator after the rows only', 'id,name\n1,"Lee, Ann",\n2,Bob,\n'],
  ['a separator after the header only', 'id,name,\n1,"Lee, Ann"\n2,Bob\n'],
  ['blank and separator-only lines', '\nid,name\n  \n1,"Lee, Ann"\n,\n2,Bob\n,\n\n'],
  ['many titles above semicolons', 'A\nB\nC\nD\nE, F\n\nid;name\n1;Lee, Ann\n2;Bob\n'],
])('a file with %s gives the rows of a clean one', async (_, text) => {
  expect(await read(text)).toMatchObject(CLEAN);
});

test.each([
  ['an inch mark', '1,12" pipe', '12" pipe'],
  ['doubled quotes', '1,"say ""hi"""', 'say "hi"'],
  ['spaces that the header lacks', '1, padded ', ' padded '],
  ['line ends', '1,"a\r\n\n# b\r""c"""', 'a\r\n\n# b\r"c"'],
])('a value keeps %s', async (_, line, value) => {
  expect((await read(`id,note\n${line}\n`)).rows).toEqual([['1', value]]);
});

test('a record has the line on which it starts', async () => {
  expect((await read('id,note\r\n1,"a\nb"\n\n# c\r2,d\n')).lines).toEqual([2, 6]);
});

test('ragged rows are passed on', async () => {
  expect((await read('a,b\n1\n1,2,3\n1,2\n')).rows).toEqual([['1'], ['1', '2', '3'], ['1', '2']]);
  expect((await read('a,b\n1,2,3\n')).rows).toEqual([['1', '2', '3']]);
});

test('an empty last value that a stray separator pushed out is no trailing separator', async () => {
  expect((await read('id,name,note\n1,Al,\n2,Lee, Ann,\n3,Bo,\n')).rows[1]).toEqual(['2', 'Lee', ' Ann', '']);
});

describe('the separator', () => {
  test('is not the decimal comma', async () => {
    expect((await read('a;b\n1,5;2,5\n')).rows).toEqual([['1,5', '2,5']]);
    expect((await read('1,5;2,5\n', { fields: ['a', 'b'] })).rows).toEqual([['1,5', '2,5']]);
  });

  test('is not a character in the odd value of a single column', async () => {
    expect((await read('tag\na\nb;c\nd\n')).rows).toEqual([['a'], ['b;c'], ['d']]);
  });

  test('must be set when two fit', async () => {
    const text = 'a,b;c\nx,y;z\n';
    expect(await refusal(text)).toMatch(/line 1: both "," and ";".*input\.delimiter/);
    expect((await read(text, { delimiter: ';' })).rows).toEqual([['x,y', 'z']]);
  });

  test('is advised together with the quote that the file uses', async () => {
    const message = await refusal('~a~^1^~b~\n~c~^2^~d~\n');
    expect(message).toContain('input.delimiter: "^" and input.quote: "~"');
  });

  test.each(['a^b^c\n1^2^3\n', 'a   b   c\n10  20  30\n'])('of %j is not taken for text', async (text) => {
    expect(await refusal(text)).toContain('input.delimiter');
  });
});

test.each([
  ['id,note\n1,"open\n2,b\n', /^in\.csv, line 2: a quote opens here and is not closed before the end/],
  ['id,note\n1,"open\n2,"b"\n', /line 2: a quote opens here .* line 3 has text after/],
  ['id,note\n1,"a" b\n', /line 2: there is text after a closing quote/],
])('the quotes of %j are refused', async (text, message) => {
  expect(await refusal(text)).toMatch(message);
});

test('lines give the same rows in bulk as one by one', async () => {
  const value = fc.string({ unit: fc.constantFrom(...'ab1 #é\\\t;', '\uFEFF', 'id'), maxLength: 3 });
  const cell = fc.oneof(
    value,
    value.map((text) => `"${text}"`),
    fc.constantFrom('"a,b"', '"a\nb"', '"a""b"'),
  );
  const line = fc.oneof(
    { weight: 8, arbitrary: fc.tuple(cell, cell).map((cells) => cells.join()) },
    fc.array(cell, { maxLength: 3 }).map((cells) => cells.join()),
    fc.constantFrom('id,name', '"id",name', '\uFEFFid,name'),
  );
  const lines = fc.array(fc.tuple(line, fc.constantFrom('\n', '\n', '\r\n', '\r')), { maxLength: 12 });
  const property = fc.asyncProperty(lines, async (lines) => {
    const text = `id,name\n${lines.flat().join('')}`;
    const settings = { delimiter: ',', headerLine: 1, dataLine: 2, comment: '#' };
    // Read a byte at a time, no line has another beside it.
    expect(await read(text, settings)).toEqual(await read(text, { ...settings, chunkBytes: 1 }));
  });
  await fc.assert(property, { seed: 4386, numRuns: 200 });
});

describe('quoting', () => {
  const films =
    'id\ttitle\tyear\n1\tPlain\t1990\n2\t"Unfinished\t1991\n3\tThird\t1992\n4\tThe 12"\t1993\n5\tLast\t1994\n';

  test.each([
    ['in the same column', films],
    ['in another column', 'id,a,b\n1,x,y\n2,"x,y\n3,x,y"\n4,x,y\n'],
    ['after a quoted value', 'id,a,b\n1,x,y\n2,"x,x","y\n\n3,x,y"\n'],
    ['among words', 'name,city\nAnn,Oslo\n"Bo,Rome\nCy",Bern\n'],
    ['around a ragged row', `id,a\n1,x\n2,"x\n${'3,x\n'.repeat(5)}4,x,x\n5,x"\n`],
    ['in a single column of names', 'name\nAnn Lee\n"Bo\nCy Young\nDi Ross"\nEd\n'],
    ['where a quarter of the lines are ragged', 'name,city\nAnn,Oslo\nBo,"Rome\nCy,Bern,CH\nDi,Graz\nEd,Linz"\n'],
    ['where most lines are ragged', 'id,a,b\n1,x,y\n2,x,"y\n3,x\n4,x,y,z\n5,x\n6,x,y"\n'],
    [
      'in a single column of sentences',
      'review\nIt came on time.\n"Best I have had.\nwould buy it again\nIt is only 12"\nFine.\n',
    ],
    ['around two sentences', 'review\nIt came on time.\n"The best that I have had.\nThe screen is only 12"\n'],
    ['around two lines of words', 'fruit\napple\n"banana\nsour cherry"\n'],
    ['in a file with CRLF', 'name\r\nAnn Lee\r\n"Bo\r\nCy Young\r\nDi Ross"\r\nEd\r\n'],
    ['below a quoted title', 'title\n"Heroes"\n"Low\nLodger\nThe Single 12"\nTonight\n'],
    ['above a quoted title', 'title\nTonight\n"Low\nLodger\nThe Single 12"\n"Heroes"\n'],
    ['in a single column', 'email\na@example.com\n"b@example.com\nc@example.com"\n'],
  ])('two stray quotes %s swallow no rows', async (_, content) => {
    expect(await refusal(content)).toMatch(/line 3: .*looks like a whole row.*input\.quote/);
  });

  test.each([
    ['id,text\n1,"Hello\nworld,again"\n', 'Hello\nworld,again'],
    ['name,address\nAnn,"12 Main St\nSpringfield, IL"\n', '12 Main St\nSpringfield, IL'],
    ['id,csv\n"1","a\n2,b"\n', 'a\n2,b'],
    [
      'prompt\n"Dear all,\nthis is a longer line of text\nThanks"\n',
      'Dear all,\nthis is a longer line of text\nThanks',
    ],
    ['prompt\n"A sentence that\nruns on"\n', 'A sentence that\nruns on'],
    ['prompt\n"Be brief.\n\nWhat is a quorum?"\n', 'Be brief.\n\nWhat is a quorum?'],
    ['id,address\n1,"Acme\n12, rue Haute, Lille\nFrance"\n', 'Acme\n12, rue Haute, Lille\nFrance'],
  ])('%j has a value of several lines', async (content, value) => {
    expect((await read(content)).rows.map((cells) => cells.at(-1))).toEqual([value]);
  });

  test.each([
    ['a spreadsheet ends rows', 'address\r\nPO Box 5\r\n"4 High Rd\nLondon"\r\n'],
    ['every row is quoted', '"address"\n"4 High Rd\nLondon"\n'],
  ])('lines that look like rows are one value by the way %s', async (_, content) => {
    for (const chunkBytes of [1, 1000]) {
      expect((await read(content, { chunkBytes })).rows).toContainEqual(['4 High Rd\nLondon']);
    }
  });

  test('input.quote settles it either way', async () => {
    const titles = async (quote) => (await read(films, { quote })).rows.map(([, title]) => title);
    expect(await titles('')).toEqual(['Plain', '"Unfinished', 'Third', 'The 12"', 'Last']);
    expect(await titles('"')).toEqual(['Plain', 'Unfinished\t1991\n3\tThird\t1992\n4\tThe 12', 'Last']);
  });

  test('a word in quotes needs a file with no quoting', async () => {
    const content = 'id\ttitle\n1\tPlain\n2\t"Red" Harbour\n3\t"Blue"\n';
    expect(await refusal(content)).toMatch(/line 3: .*input\.quote: ''/);
    expect((await read(content, { quote: '' })).rows.map(([, title]) => title)).toEqual([
      'Plain',
      '"Red" Harbour',
      '"Blue"',
    ]);
  });

  test.each(["'", '~', '^'])('%s can be the quote', async (quote) => {
    const content = 'id,name\n1,Ann\n2,*B,**o\n*\n3,*Cy*\n4,"Di"\n'.replaceAll('*', quote);
    expect((await read(content, { quote })).rows.map(([, name]) => name)).toEqual([
      'Ann',
      `B,${quote}o\n`,
      'Cy',
      '"Di"',
    ]);
  });

  test.each(['none', ','])('%j cannot', async (quote) => {
    expect(await refusal('a,b\n1,2\n', { quote, delimiter: ',' })).toMatch(/input\.quote/);
  });
});

test.each([
  ' id \n----\n  1\n  2\n(2 rows)\n\n',
  ' id | name \n----+------\n  1 | Ann\n(1 row)\n',
  '+----+\n| id |\n+----+\n|  1 |\n+----+\n',
  ' id │ name \n────┼──────\n  1 │ Ann\n',
  '-[ RECORD 1 ]\nid   | 1\nname | Ann\n',
])('%j, as psql draws it, is refused', async (content) => {
  expect(await refusal(content)).toContain('psql --csv');
});

test('the count that psql prints below unaligned rows is no row', async () => {
  expect(await refusal('id\n1\n(1 row)\n')).toMatch(/line 3: .*input\.comment: "\("/);
  expect((await read('id\n1\n(1 row)\n', { comment: '(' })).rows).toEqual([['1']]);
});

test('dashes in a column are a value', async () => {
  expect((await read('note\n----\nfine\n')).rows).toEqual([['----'], ['fine']]);
});

describe('nullValues', () => {
  const dump = 'id\temail\tage\n1\t\\N\t31\n2\tNA\t7\n3\ta\\N\t\\N\n';

  test('\\N is refused without it', async () => {
    expect(await refusal(dump)).toMatch(/line 2: \\N in the column "email".*input\.nullValues/);
  });

  test('what it lists is null, and the rest is text', async () => {
    expect((await read(dump, { nullValues: ['\\N'] })).rows.flat()).toEqual([
      '1',
      null,
      '31',
      '2',
      'NA',
      '7',
      '3',
      'a\\N',
      null,
    ]);
    expect((await read(dump, { nullValues: ['NA'] })).rows.map(([, email]) => email)).toEqual(['\\N', null, 'a\\N']);
  });

  test('JSON needs none', async () => {
    expect((await read('{"a":"\\\\N"}\n')).rows).toEqual([['\\N']]);
  });
});
