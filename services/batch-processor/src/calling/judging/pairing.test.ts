import { isOutOfOrder, placesByIndex } from './pairing';

const failure = { error: 'no' };

test.each([
  [
    [{ index: 2 }, failure, failure, { index: 0 }],
    [3, 1, 0, 2],
  ],
  [
    [{ index: 4 }, failure, failure, { index: 1 }],
    [3, 1, 2, 0],
  ],
  [[failure, { index: 1 }, failure], undefined],
  [[{ index: 2 }, { id: 7 }, { id: 8 }, { index: 0 }], undefined],
])('with several results that lack a number, %j are paired as %j', (results, places) => {
  expect(placesByIndex(results)).toEqual(places);
});

test.each([
  [[{ index: 2 }, {}, {}, { index: 0 }], true],
  [[{ index: '2' }, failure, failure, failure], true],
  [[{}, { index: 1 }, {}], false],
  [[{}, { index: 2 }, {}], false],
  [[{ index: 57 }, {}, {}], false],
  [[{ index: 0 }, {}, {}, { index: 0 }], false],
  [[{}, {}], false],
])('%j are out of order: %s', (results, expected) => {
  expect(isOutOfOrder(results)).toBe(expected);
});
