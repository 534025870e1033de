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

  test('is not advised where it would leave foreign quotes in the values', async () => {
    const message = await refusal('~a~^1^~b~\n~c~^2^~d~\n');
    expect(message).toContain('quoted with "~", which cannot be read');
    expect(message).not.toContain('input.delimiter: "^"');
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
