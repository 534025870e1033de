import { read, refusal } from '../fixtures/read';

const name = 'in.jsonl';

test('fields are the keys in order of first appearance, and a missing key is not a null', async () => {
  expect(await read('{"b":1,"2024":""}\r\n\n{"constructor":true,"b":null}', { name })).toMatchObject({
    fields: ['b', '2024', 'constructor'],
    rows: [
      [1, '', undefined],
      [null, undefined, true],
    ],
    lines: [1, 3],
    layout: { format: 'JSON_LINES', skipped: ['1 blank line'] },
  });
});

test.each(['9007199254740993', '0.12345678901234567891', '1.50', '1e400', '-0', '0.0000001', '[1.0,{"a":2}]'])(
  '%s keeps its exact text',
  async (json) => {
    expect((await read(`{"a": ${json}}`, { name })).rows).toEqual([[{ json }]]);
  },
);

test('it is recognized under any name', async () => {
  expect((await read('{"a":1.5}\n', { name: 'input.text' })).rows).toEqual([[1.5]]);
});

test.each([
  ['{"a":1}\n{"a":', /line 2: each line must be one whole JSON object/],
  ['{"a":1}\n7', /line 2: .*"7" is not/],
])('%j is refused', async (text, message) => {
  expect(await refusal(text, { name })).toMatch(message);
});
