import { setValue } from './set-value';

test.each([
  ['a scalar', 'a:\n  b:   1   # one\nc: 2\n', 'a:\n  b:   [1, 2]   # one\nc: 2\n'],
  ['a blank', 'a:\n  b: # none\nc: 2\n', 'a:\n  b: [1, 2] # none\nc: 2\n'],
  ['a block map', 'a:\n  b: # old\n    x: 1\n    y: 2\n\n# c\nc: 2\n', 'a:\n  b: # old\n    [1, 2]\n\n# c\nc: 2\n'],
  ['an unindented list', 'a:\n  b:\n  - 7\n  - 8\nc: 2\n', 'a:\n  b:\n    [1, 2]\nc: 2\n'],
  ['a new key in a block', 'a:\n  x: 1 # one\n\nc: 2\n', 'a:\n  x: 1 # one\n  b: [1, 2]\n\nc: 2\n'],
  ['a new key after a blank', 'a:\n  x:\nc: 2', 'a:\n  x:\n  b: [1, 2]\nc: 2'],
  ['a new key after block text', 'a:\n  x: |\n    t\n\nc: 2\n', 'a:\n  x: |\n    t\n  b: [1, 2]\n\nc: 2\n'],
  ['a new key with CRLF', 'a:\r\n  x: 1\r\n', 'a:\r\n  x: 1\r\n  b: [1, 2]\r\n'],
  ['a new key in a flow map', 'a: { x: 1 } # one\n', 'a: { x: 1, b: [1, 2] } # one\n'],
  ['a new key in JSON', '{"a": {"x": 1}}', '{"a": {"x": 1, "b": [1, 2]}}'],
  ['an empty map', 'a: {}\n', 'a: {"b": [1, 2]}\n'],
  ['a blank parent', 'a:\nc: 2\n', 'a: {"b": [1, 2]}\nc: 2\n'],
  ['a missing parent', 'c: 2\n', 'c: 2\na: {"b": [1, 2]}\n'],
  ['a merged key', 'c: &c {b: 1}\na: {<<: *c}\n', 'c: &c {b: 1}\na: {<<: *c, b: [1, 2]}\n'],
])('setting %s changes nothing else', (_, before, after) => {
  expect(setValue(before, ['a', 'b'], '[1,2]')).toBe(after);
});

test('a value in a list is found by position, and its text is not respaced', () => {
  expect(setValue('- a: 1\n- a: 2\n', [1, 'b'], '"x,y:z"')).toBe('- a: 1\n- a: 2\n  b: "x,y:z"\n');
});

test.each(['c: &c {b: 1}\na: *c\n', 'a: &a {b: 1}\nc: *a\n', 'c: &c {a: {x: 1}}\n<<: *c\n'])(
  'a value that an alias shares is not set in %j',
  (text) => {
    expect(setValue(text, ['a', 'b'], '2')).toBeUndefined();
  },
);
