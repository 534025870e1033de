import { placesByIndex } from './pairing';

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
