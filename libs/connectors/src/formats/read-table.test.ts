import { gzipSync } from 'node:zlib';
import { checkUnpackedSize, MAX_RECORD_LENGTH } from './core/limits';
import { read, refusal } from './fixtures/read';

const TEXT = 'id,name\r\n1,Zoë €\r\n';
const TABLE = { fields: ['id', 'name'], rows: [['1', 'Zoë €']] };
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('encodings', () => {
  test.each([
    ['utf-8', Buffer.from(`\uFEFF${TEXT}`)],
    ['utf-16le', utf16(`\uFEFF${TEXT}`)],
    ['utf-16be', utf16(`\uFEFF${TEXT}`).swap16()],
  ])('a byte order mark selects %s', async (encoding, bytes) => {
    expect(await read(bytes, { chunkBytes: 1 })).toMatchObject({ ...TABLE, layout: { encoding } });
  });

  test.each([1, 5, 4096])('invalid bytes are refused with their line, in chunks of %i', async (chunkBytes) => {
    const bytes = Buffer.concat([Buffer.from('name\r\né€\uFFFD\r\n'), Buffer.from('Zo\xEB\r\nAl\r\n', 'latin1')]);
    expect(await refusal(bytes, { chunkBytes })).toMatch(/^in\.csv, line 3: .*input\.encoding/);
  });

  test('a file that ends within a character is refused', async () => {
    expect(await refusal(Buffer.from('name\n€').subarray(0, -1))).toMatch(/line 2: .*not valid utf-8/);
  });

  test('windows-1252 is not read as Latin-1', async () => {
    const bytes = Buffer.from('id,name\n1,Zo\xEB \x80', 'latin1');
    expect(await read(bytes, { encoding: 'windows-1252' })).toMatchObject(TABLE);
  });

  test('UTF-16 without a mark needs the setting', async () => {
    expect(await refusal(utf16('id\n1\n'))).toContain('input.encoding');
    expect(await read(utf16(TEXT), { encoding: 'utf-16le' })).toMatchObject(TABLE);
  });

  test('an unknown label is refused', async () => {
    expect(await refusal(TEXT, { encoding: 'ansi' })).toContain('input.encoding "ansi" is unknown');
  });
});

describe('formats', () => {
  test('gzip is recognized by its content', async () => {
    expect(await read(gzipSync(TEXT))).toMatchObject({ ...TABLE, layout: { gzipped: true } });
  });

  test('gzip that is cut short is refused', async () => {
    expect(await refusal(gzipSync(TEXT.repeat(100)).subarray(0, -6))).toContain('damaged or cut short');
  });

  test('a format that cannot be read is named', async () => {
    expect(await refusal(Buffer.from('d0cf11e0a1b11ae1', 'hex'))).toContain('an .xls workbook');
    expect(await refusal('<html><table>', { name: 'export.xls' })).toContain('a web page');
  });

  test.each(['in.csv', 'in.jsonl', 'in.xlsx'])('an empty %s has no rows', async (name) => {
    expect(await read('', { name, allowEmpty: true })).toMatchObject({ fields: [], rows: [] });
  });
});

describe('limits', () => {
  test('a line that is too long', async () => {
    expect(await refusal(`id\n${'x'.repeat(MAX_RECORD_LENGTH + 1)}`)).toMatch(/line 2: .*limit of 16 MB/);
  });

  test('an unclosed quote is refused at the limit, not at the end of the file', async () => {
    const rest = `2,${'x'.repeat(1024)}\n`.repeat(MAX_RECORD_LENGTH / 1024);
    expect(await refusal(`id,note\n1,"open\n${rest}`)).toMatch(/line 2: .*not closed within 16 MB/);
  });

  test('too many columns', async () => {
    expect((await read(`${'a,'.repeat(9_999)}a`)).fields).toHaveLength(10_000);
    expect(await refusal(`${'a,'.repeat(10_000)}a`)).toMatch(/line 1: .*limit of 10,000/);
  });

  test('gzip that unpacks to too much is refused before it is parsed', async () => {
    const member = gzipSync(Buffer.alloc(1024 * 1024, '\n'));
    expect(await refusal(Buffer.concat(Array(257).fill(member)))).toContain('unpacks to more than 256 MB');
  });

  test('the unpacked size may grow with the packed one', () => {
    expect(() => checkUnpackedSize('in.gz', 1e8, 1e10)).not.toThrow();
    expect(() => checkUnpackedSize('in.gz', 1e6, 1e9)).toThrow('more than 256 MB');
  });
});
