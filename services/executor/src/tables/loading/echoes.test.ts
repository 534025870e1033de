import { Input } from '#contracts/job';
import { converterFor } from './converters';
import { isEcho } from './echoes';

const json = (text) => ({ json: text });

test.each([
  ['decimal', 10.5, json('10.50'), true],
  ['decimal', '100', '10', false],
  ['json', json('{"b":[1.5],"a":2}'), json('{"a": 2.0, "b": [1.50]}'), true],
  ['json', json('{"b":1.5}'), '{"b": 1.50}', true],
  ['json', json('{"a":"2"}'), json('{"a":2}'), false],
  ['json', json('{"a":1}'), json('{"a":1,"b":null}'), false],
  ['json', json('[9007199254740992]'), json('[9007199254740993]'), false],
  ['json', 'abc', json('"abc"'), true],
  ['array', json('[1.5,null]'), json('[1.50,null]'), true],
  ['array', json('[2,1]'), json('[1,2]'), false],
  ['instant', '2026-01-01T11:00:00.123+01:00', '2026-01-01T10:00:00.123456Z', true],
  ['instant', '2026-01-01T10:00:00.000Z', '2026-01-01T10:00:00.000456Z', true],
  ['instant', '2026-01-01T10:00:00.123456Z', '2026-01-01T10:00:00.123Z', false],
  ['instant', '2026-01-01T10:00:00.124Z', '2026-01-01T10:00:00.123456Z', false],
  ['timestamp', '2026-01-01T10:00:00.120Z', '2026-01-01T10:00:00.120456', true],
  ['text', '1.5', '1.50', false],
])('in a column of kind %s, whether %j echoes %j is %s', (kind, reply, input, expected) => {
  expect(isEcho(reply, input, kind, converterFor(kind, Input.create()))).toBe(expected);
});
