import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { encodeRow, joinBlock } from '#rows/block';
import { cellJson, cellOfJson } from '#rows/cell';
import { collect } from '../../../../../test/support/collect';
import { readByPyarrow, testWithPyarrow, writtenByPyarrow } from '../../../../../test/support/pyarrow';
import { spool } from '../../locations/disk/open-file';
import { read, refusal } from '../fixtures/read';
import { readTables } from '../read-tables';
import { writeTable } from '../write-table';

function written(columns, { layout = {}, settings = {}, rowsInBlock = 1000 } = {}) {
  const fields = Object.keys(columns);
  const rows = columns[fields[0]].map((_, i) =>
    encodeRow({ number: i + 1, line: i + 2, cells: fields.map((field) => columns[field][i]) }),
  );
  const blocks = [];
  for (let at = 0; at < rows.length; at += rowsInBlock) blocks.push(joinBlock(rows.slice(at, at + rowsInBlock)));
  return buffer(
    writeTable('out.parquet', {
      fields,
      header: true,
      blocks,
      layout: Layout.create(layout),
      settings: Input.create(settings),
    }),
  );
}

async function columnsOf(bytes) {
  const { fields, rows } = await read(bytes);
  return Object.fromEntries(fields.map((field, i) => [field, rows.map((cells) => cellJson(cells[i])).join(' ')]));
}

const raw = (json) => ({ json });

testWithPyarrow.each([
  'compression="zstd", write_page_checksum=True',
  'compression="gzip", use_dictionary=False, data_page_version="2.0", row_group_size=1',
  'compression="brotli", store_decimal_as_integer=True, use_compliant_nested_type=False',
])('what pyarrow writes with %s keeps every digit', async (options) => {
  const bytes = writtenByPyarrow(
    `{
      "i64": pa.array([-2**63, 2**63 - 1, None]), "u64": pa.array([2**64 - 1, 0, None], pa.uint64()),
      "u32": pa.array([2**32 - 1, 0, None], pa.uint32()), "f32": pa.array([1.1, float("nan"), -0.0], pa.float32()),
      "price": pa.array([decimal.Decimal("-0.05"), decimal.Decimal("12.50"), None], pa.decimal128(9, 2)),
      "wide": pa.array([decimal.Decimal("12345678901234567890.123456789"), None, None], pa.decimal128(38, 9)),
      "at": pa.array([1700000000123456789, -1, None], pa.timestamp("ns", "UTC")),
      "local": pa.array([1700000000120, 0, None], pa.timestamp("ms")),
      "day": [datetime.date(1, 1, 1), datetime.date(2024, 2, 29), None], "time": [datetime.time(8, 30, 0, 5), None, None],
      "a.b": ["\\\\N", "", None], "bytes": [b"ok", b"\\xff", None], "id": pa.array([uuid.UUID(int=1).bytes, None, None], pa.uuid()),
      "list": [[2**62 + 1, None], [], None], "map": pa.array([[("2", 1), ("__proto__", 2), ("1", None)], [], None], pa.map_(pa.string(), pa.int8())),
      "struct": [{"cost": decimal.Decimal("1.10"), "tags": [["x"], []]}, {"cost": None, "tags": None}, None],
    }`,
    options,
  );
  expect(await columnsOf(bytes)).toEqual({
    i64: '-9223372036854775808 9223372036854775807 null',
    u64: '18446744073709551615 0 null',
    u32: '4294967295 0 null',
    f32: '1.1 "NaN" -0',
    price: '-0.05 12.50 null',
    wide: '12345678901234567890.123456789 null null',
    at: '"2023-11-14T22:13:20.123456789Z" "1969-12-31T23:59:59.999999999Z" null',
    local: '"2023-11-14T22:13:20.120" "1970-01-01T00:00:00" null',
    day: '"0001-01-01" "2024-02-29" null',
    time: '"08:30:00.000005" null null',
    'a.b': '"\\\\N" "" null',
    bytes: '"b2s=" "/w==" null',
    id: '"00000000-0000-0000-0000-000000000001" null null',
    list: '[4611686018427387905,null] [] null',
    map: '{"2":1,"__proto__":2,"1":null} {} null',
    struct: '{"cost":1.10,"tags":[["x"],[]]} {"cost":null,"tags":null} null',
  });
});

testWithPyarrow('rows stay together across pages and row groups', async () => {
  const columns =
    '{"id": range(50000), "text": [str(i) for i in range(50000)], "list": [[i] * (i % 3) for i in range(50000)]}';
  const { rows, lines } = await read(writtenByPyarrow(columns, 'data_page_size=4096, row_group_size=45000'));
  const expected = Array.from({ length: 50_000 }, (_, i) => [i, String(i), raw(JSON.stringify(Array(i % 3).fill(i)))]);
  expect(JSON.stringify(rows)).toBe(JSON.stringify(expected));
  expect(lines.at(-1)).toBe(50_000);
});

testWithPyarrow.each([
  ['a long record', '{"a": ["x" * (17 << 20)]}', 'longer than the limit of 16 MB'],
  ['many columns', '{str(i): [1] for i in range(10001)}', 'more columns than the limit'],
  [
    'many copies of a value',
    '{"a": pa.DictionaryArray.from_arrays([0] * 300, ["x" * (1 << 20)])}',
    'unpacks to more than 256 MB',
  ],
])('a small file of %s is refused', async (_, columns, message) => {
  expect(await refusal(writtenByPyarrow(columns, 'compression="zstd"'))).toContain(message);
});

testWithPyarrow('a page that fails its checksum is refused', async () => {
  const bytes = writtenByPyarrow('{"a": ["original"]}', 'compression="none", write_page_checksum=True');
  bytes[bytes.indexOf('original')] ^= 1;
  expect(await refusal(bytes)).toContain('fails its checksum');
});

testWithPyarrow('pyarrow reads what is written, with its types', async () => {
  const columnTypes = {
    id: 'INTEGER',
    ratio: 'REAL',
    price: 'DECIMAL',
    day: 'DATE',
    at: 'INSTANT',
    local: 'TIMESTAMP',
    none: 'INTEGER',
    odd: 'DATE',
  };
  const columns = {
    id: ['9223372036854775807', '-1'],
    ratio: [1, 'NaN'],
    price: [raw('12345678901234567890.10'), -0.5],
    day: ['2024-02-29', null],
    at: ['2024-01-31T08:30:00.123456789Z', '2024-01-31T10:30:00+02:00'],
    local: ['1969-12-31T23:59:59.5', '2024-01-31'],
    none: [null, undefined],
    odd: ['2024-02-30', 'infinity'],
    code: ['007', '12'],
    flag: [true, false],
    huge: [raw('18446744073709551615'), 1],
    mixed: [1, 'one'],
    nested: [raw('{"n":9007199254740993}'), 'text'],
  };
  expect(readByPyarrow(await written(columns, { layout: { columnTypes } }))).toEqual({
    id: ['int64', '9223372036854775807', '-1'],
    ratio: ['double', '1', 'nan'],
    price: ['decimal128(38, 2)', '12345678901234567890.10', '-0.50'],
    day: ['date32[day]', '2024-02-29', null],
    at: ['timestamp[ns, tz=UTC]', '2024-01-31 08:30:00.123456789Z', '2024-01-31 08:30:00.000000000Z'],
    local: ['timestamp[us]', '1969-12-31 23:59:59.500000', '2024-01-31 00:00:00.000000'],
    none: ['int64', null, null],
    odd: ['string', '2024-02-30', 'infinity'],
    code: ['string', '007', '12'],
    flag: ['bool', 'true', 'false'],
    huge: ['decimal128(38, 0)', '18446744073709551615', '1'],
    mixed: ['string', '1', 'one'],
    nested: ['extension<arrow.json>', '{"n":9007199254740993}', '"text"'],
  });
});

testWithPyarrow('times of day, UUIDs and bytes keep their types from one Parquet file to the next', async () => {
  const { fields, rows, layout } = await read(
    writtenByPyarrow(`{
      "ms": pa.array([1500, None], pa.time32("ms")), "ns": pa.array([86399999999999, 0], pa.time64("ns")),
      "id": pa.array([uuid.UUID(int=171).bytes, None], pa.uuid()),
      "bytes": [b"\\xff\\x00", b""], "legible": [b"abcd", None], "fixed": pa.array([b"\\xfe", b"a"], pa.binary(1)),
    }`),
  );
  const columns = Object.fromEntries(fields.map((field, i) => [field, rows.map((cells) => cells[i])]));
  expect(readByPyarrow(await written(columns, { layout }))).toEqual({
    ms: ['time64[us]', '00:00:01.500000', null],
    ns: ['time64[ns]', '23:59:59.999999999', '00:00:00.000000000'],
    id: ['extension<arrow.uuid>', 'ab'.padStart(32, '0'), null],
    bytes: ['binary', 'ff00', ''],
    legible: ['binary', '61626364', null],
    fixed: ['binary', 'fe', '61'],
  });
  const unfit = { ms: ['24:00:00'], id: ['none'], bytes: ['not base64'] };
  expect(readByPyarrow(await written(unfit, { layout }))).toEqual({
    ms: ['string', '24:00:00'],
    id: ['string', 'none'],
    bytes: ['string', 'not base64'],
  });
});

test('declared types are read as the whole column spells them', async () => {
  const layout = { format: 'DELIMITED', delimiter: ';' };
  const settings = { types: { amount: 'REAL', day: 'DATE_TIME', paid: 'LOGICAL' } };
  const columns = { amount: ['1.234', '2,5'], day: ['01/02/2024', '13/02/2024'], paid: ['yes', ''] };
  expect(await columnsOf(await written(columns, { layout, settings }))).toEqual({
    amount: '1234 2.5',
    day: '"2024-02-01T00:00:00" "2024-02-13T00:00:00"',
    paid: 'true null',
  });
  await expect(written({ amount: ['1', 'lots'] }, { settings })).rejects.toThrow(/line 3.*"amount".*"lots"/);
  const files = ['a.csv', 'b.csv'].map((name) => ({ name, rows: 1 }));
  await expect(written({ amount: ['1', 'lots'] }, { settings, layout: { files } })).rejects.toThrow('line 3 of b.csv');
});

test('numbers of any size come back with the same value', async () => {
  const whole = fc.bigInt({ min: -(10n ** 25n), max: 10n ** 25n }).map(String);
  const number = fc.oneof(
    whole,
    fc.integer().map(String),
    fc.tuple(whole, fc.nat(99_999)).map((parts) => parts.join('.')),
  );
  const value = (json) => json.replace(/(\.\d*?)0+$/, '$1').replace(/\.$/, '');
  await fc.assert(
    fc.asyncProperty(fc.array(number, { minLength: 1, maxLength: 4 }), async (numbers) => {
      const { n } = await columnsOf(await written({ n: numbers.map(cellOfJson) }));
      expect(n.split(' ').map(value)).toEqual(numbers.map(value));
    }),
    { seed: 21, numRuns: 150 },
  );
});

test('the same rows give the same bytes however they are cut, over several row groups', async () => {
  const id = Array.from({ length: 600 }, (_, i) => i);
  const columns = { id, text: id.map((i) => `${i}`.padEnd(20_000, '.')) };
  const bytes = await written(columns);
  expect(bytes.equals(await written(columns, { rowsInBlock: 7 }))).toBe(true);
  expect((await read(bytes)).rows.map(([first]) => first)).toEqual(id);
});

test('a file that is cut short, gzipped or encrypted is refused by name, and text that starts alike is text', async () => {
  const bytes = await written({ id: [1, 2] });
  expect(await refusal(bytes.subarray(0, -9))).toContain('the Parquet file is damaged or cut short');
  expect(await refusal(gzipSync(bytes))).toContain('through gzip');
  expect(await refusal('PARE\x15\0PARE')).toContain('encrypted');
  expect((await read('PARENT,PAR1\n1,2\n')).fields).toEqual(['PARENT', 'PAR1']);
  expect((await read(await written({ id: [] }))).fields).toEqual(['id']);
});

testWithPyarrow(
  'files that would spell one column of bytes in two ways are refused, unless one has no values',
  async () => {
    const [text, bytes, none] = ['b"abcd"', 'b"\\xff"', 'None'].map((it) =>
      writtenByPyarrow(`{"h": pa.array([${it}], pa.binary())}`),
    );
    async function together(...contents) {
      async function* files() {
        for (const [i, content] of contents.entries()) {
          await using file = await spool(`${i}.parquet`, [content]);
          yield file;
        }
      }
      return (await collect((await readTables(files(), Input.create())).records)).flat().map(({ cells }) => cells[0]);
    }
    await expect(together(text, bytes)).rejects.toThrow('as text in 0.parquet, and as base64 in 1.parquet');
    expect(await together(none, bytes)).toEqual([null, '/w==']);
  },
);
