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
