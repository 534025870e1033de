import { encodeRow } from '#rows/block';
import { encodeReject } from '#rows/reject';
import { groupRejects, neverFilled } from './findings';

async function* batches(...rows) {
  yield* rows;
}

async function reasonsOf(messages) {
  const rejects = messages.map((message, i) =>
    encodeReject({ number: i + 1, line: i + 2, cells: [] }, { code: '400', message }),
  );
  return (await groupRejects(batches(rejects))).map(({ rows, firstLine }) => ({ rows, firstLine }));
}

test.each([
  ['Customer 12 is closed', 'Customer A-7 is closed'],
  ['No account for ann@example.com', 'No account for bob@example.com'],
  ['column "amount": "two" is not a number', 'column "amount": "a \\"few\\"" is not a number'],
  ['Bad Request: {"error":"Customer 12 is closed"}', 'Bad Request: {"error":"Customer 7 is closed"}'],
])('%s and %s are one reason', async (...messages) => {
  expect(await reasonsOf(messages)).toEqual([{ rows: 2, firstLine: 2 }]);
});

test.each([
  ['Customer 12 is closed', 'Customer 12 is unknown'],
  ['column "amount": "two" is not a number', 'column "age": "two" is not a number'],
  ['Bad Request: {"error":"closed"}', 'Bad Request: {"error":"unknown"}'],
  ['Bad Request: {"id":12,"error":"closed"}', 'Bad Request: {"id":12,"error":"unknown"}'],
])('%s and %s are two', async (...messages) => {
  expect(await reasonsOf(messages)).toHaveLength(2);
});

test('the ten commonest reasons are kept, the commonest first', async () => {
  const reasons = await reasonsOf([...'abcdefghijkl', 'l']);
  expect(reasons).toHaveLength(10);
  expect(reasons[0]).toEqual({ rows: 2, firstLine: 13 });
});

test('a field is never filled only if it is null in every row', async () => {
  const row = (...cells) => encodeRow({ number: 1, line: 2, cells });
  const output = batches(Buffer.from(row(null, null, null)), Buffer.from(row('', null, null)));
  expect(await neverFilled(output, ['late', 'never', 'unsuspected'], ['late', 'never'])).toEqual(['never']);
});
