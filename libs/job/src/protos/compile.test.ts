import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { InvalidError } from '#platform/errors';
import { compileProto } from './compile';
import { behaviourOf, bufBuild, FIXTURES } from './fixtures/oracle';

let root;
beforeEach(() => (root = mkdtempSync(join(tmpdir(), 'rowcall-protos-'))));
afterEach(() => rmSync(root, { recursive: true }));

/** Writes proto3 files, whose given lines start at line 2, and returns the path of the first. */
function write(files) {
  for (const [name, lines] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), ['syntax = "proto3";', ...lines].join('\n'));
  }
  return join(root, Object.keys(files)[0]);
}

const typesIn = (descriptorSet) => Object.keys(behaviourOf(descriptorSet));
const MONEY = ['message Money {}'];
const importing = (name) => [`import "${name}";`, 'message Order { Money total = 1; }'];

test.each(['shop/v1/orders.proto', 'legacy.proto', 'rare.proto', 'edition.proto'])('agrees with buf on %s', (file) => {
  expect(behaviourOf(compileProto(join(FIXTURES, file), []))).toEqual(behaviourOf(bufBuild(file)));
});

test('gives the same bytes wherever the files lie', () => {
  const here = write({ 'here/order.proto': importing('money.proto'), 'here/money.proto': MONEY });
  const there = write({ 'there/order.proto': importing('money.proto'), 'there/money.proto': MONEY });
  expect(compileProto(here, [])).toEqual(compileProto(there, []));
});

test('reads a file with a byte order mark and Windows line ends', () => {
  writeFileSync(join(root, 'a.proto'), '\uFEFF// edition = "2023"\r\nsyntax = "proto3";\r\nmessage A {}\r\n');
  expect(typesIn(compileProto(join(root, 'a.proto'), []))).toEqual(['A']);
});

describe('imports', () => {
  test.each([
    ['beside the file', { 'a/order.proto': importing('money.proto'), 'a/money.proto': MONEY }],
    [
      'above the folders of its package',
      { 'shop/v1/order.proto': ['package shop.v1;', ...importing('lib/money.proto')], 'lib/money.proto': MONEY },
    ],
    ['above the folder they start with', { 'a/b/order.proto': importing('a/money.proto'), 'a/money.proto': MONEY }],
    [
      'through a public import',
      { 'order.proto': importing('all.proto'), 'all.proto': ['import public "money.proto";'], 'money.proto': MONEY },
    ],
  ])('are found %s', (_, files) => {
    expect(typesIn(compileProto(write(files), []))).toContain('Money');
  });

  test('are taken from the import paths first', () => {
    const file = write({ 'order.proto': importing('money.proto'), 'money.proto': [], 'vendor/money.proto': MONEY });
    expect(typesIn(compileProto(file, [join(root, 'vendor')]))).toContain('Money');
  });

  test('may be absent when they serve only custom options', () => {
    const file = write({
      'api.proto': [
        'import "google/api/annotations.proto";',
        'import "buf/validate/validate.proto";',
        'message Query { string id = 1 [(buf.validate.field).string.min_len = 1]; }',
        'service Api { rpc Get(Query) returns (Query) { option (google.api.http) = { get: "/v1/{id}" }; } }',
      ],
    });
    expect(typesIn(compileProto(file, []))).toEqual(['Query', 'Api']);
  });
});

describe('the guard', () => {
  const confinedTo = (folder) => (path) => {
    if (!path.startsWith(join(root, folder, '/'))) throw new InvalidError('out of bounds');
  };

  test('can refuse the file, an import and an import path', () => {
    const file = write({ 'in/order.proto': importing('../money.proto'), 'money.proto': MONEY });
    const other = write({ 'in/other.proto': importing('money.proto') });
    expect(() => compileProto(join(root, 'money.proto'), [], confinedTo('in'))).toThrow('out of bounds');
    expect(() => compileProto(file, [], confinedTo('in'))).toThrow('out of bounds');
    expect(() => compileProto(other, [root], confinedTo('in'))).toThrow('out of bounds');
  });

  test('hides an implied parent folder', () => {
    const file = write({ 'shop/order.proto': ['package shop;', ...importing('money.proto')], 'money.proto': MONEY });
    expect(() => compileProto(file, [], confinedTo('shop'))).toThrow('cannot find the import "money.proto"');
  });
});

describe('errors', () => {
  test.each([
    ['a missing import', { 'a.proto': importing('money.proto') }, 'a.proto:2: cannot find the import "money.proto"'],
    ['an unused missing import', { 'a.proto': ['', 'import "b.proto";'] }, 'a.proto:3: cannot find the import'],
    [
      'an unknown type',
      { 'a.proto': ['// Money is missing', 'message A {', '  Money total = 1;', '}'] },
      'a.proto:4: unknown type "Money"',
    ],
    [
      'a syntax error in an import',
      { 'a.proto': ['import "b.proto";'], 'b.proto': ['message B {', '  int32 n 1;', '}'] },
      "b.proto:3: unexpected '1', '=' expected.",
    ],
    ['an unclosed message', { 'a.proto': ['message A {'] }, 'a.proto:2: unexpected end of file.'],
    ['a number used twice', { 'a.proto': ['message A { bool x = 1; bool y = 1; }'] }, 'a.proto: duplicate id 1'],
    [
      'an enum where a message belongs',
      { 'a.proto': ['service S { rpc Do(E) returns (E); }', 'enum E { ZERO = 0; }'] },
      'a.proto:2: unknown type "E"',
    ],
    [
      'an import cycle',
      {
        'a.proto': ['import "b.proto";', 'message A { B b = 1; }'],
        'b.proto': ['import "a.proto";', 'message B { A a = 1; }'],
      },
      'import cycle among a.proto, b.proto',
    ],
  ])('name the place of %s', (_, files, message) => {
    const compile = () => compileProto(write(files), []);
    expect(compile).toThrow(InvalidError);
    expect(compile).toThrow(message);
  });

  test('name a missing file', () => {
    const file = join(root, 'absent.proto');
    expect(() => compileProto(file, [])).toThrow(`Cannot read ${file}: no such file or directory.`);
  });
});
