import { placesById, sentIds } from './echoed-ids';

const columns = ['no', 'mail'].map((name, index) => ({ name, index }));
const idsOf = (...fields) =>
  sentIds(
    columns,
    fields.map((field, at) => ({ field, source: `column "${columns[at].name}"` })),
  );
const ROWS = [
  ['1', 'a'],
  ['2', 'b'],
  ['3', 'c'],
];
const failure = { error: 'no' };

test.each([
  [['id'], [{ id: 3 }, { id: 1 }, { id: 2 }], [1, 2, 0]],
  [['ids[0]'], [{ id: '3' }, { id: '1' }, { id: '2' }], [1, 2, 0]],
  [['items[0].orderId'], [{ order_id: 2 }, { order_id: 1 }, failure], [1, 0, 2]],
  [['id'], [{ id: 3 }, failure, failure], [1, 2, 0]],
  [['id'], [{ id: 3 }, { score: 1 }, { score: 2 }], 'unclear'],
  [['id'], [{ id: 1 }, failure, { id: 3 }], undefined],
  [['id'], [{ id: 2 }, { id: 3 }, { id: 4 }], undefined],
  [['paid'], [{ paid: 3 }, { paid: 1 }, { paid: 2 }], undefined],
  [
    ['id', 'email'],
    [
      { id: 2, email: 'a' },
      { id: 1, email: 'b' },
      { id: 3, email: 'c' },
    ],
    undefined,
  ],
])('rows sent as %j, with the results %j, are paired as %j', (fields, results, places) => {
  expect(placesById(idsOf(...fields), ROWS, results)).toEqual(places);
});

test.each([
  ['one is shared by some rows', ['A 1', 'A 2', 'B 3']],
  ['only both together tell the rows apart', ['A 1', 'A 2', 'B 1', 'B 2']],
])('reversed results are paired by two identifiers where %s', (_, lines) => {
  const rows = lines.map((line) => line.split(' '));
  const results = rows.map(([customerId, orderId]) => ({ customerId, orderId })).toReversed();

  expect(placesById(idsOf('customerId', 'orderId'), rows, results)).toEqual([...rows.keys()].toReversed());
});

test.each([
  [
    ['Ann@example.com', 'bo@example.com '],
    ['bo@example.com', 'ann@example.com'],
    [1, 0],
  ],
  [['Ann@example.com', 'bo@example.com '], ['ann@example.com', 'bo@example.com'], undefined],
  [
    ['007', '08'],
    [8, 7],
    [1, 0],
  ],
  [
    ['a', 'A'],
    ['A', 'a'],
    [1, 0],
  ],
])('identifiers sent as %j and given back as %j are paired as %j', (sent, echoed, places) => {
  const [rows, results] = [sent.map((id) => [id]), echoed.map((id) => ({ id }))];

  expect(placesById(idsOf('id'), rows, results)).toEqual(places);
});
