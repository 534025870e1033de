import { isNearMiss } from './names';

test.each([
  ['amout', 'amount'],
  ['Ammount', 'amount'],
  ['amuont', 'amount'],
  ['amoumt', 'amount'],
  ['nmae', 'name'],
  ['tag', 'tags'],
  ['Custmer ID', 'customer_id'],
])('%s is a near miss of %s', (column, field) => {
  expect(isNearMiss(column, field)).toBe(true);
});

test.each([
  ['height', 'weight'],
  ['altitude', 'latitude'],
  ['state', 'stage'],
  ['line1', 'line2'],
  ['address', 'address2'],
  ['min_price', 'max_price'],
  ['created_by', 'created_at'],
  ['offset_x', 'offset_y'],
  ['id', 'idx'],
  ['count', 'country'],
])('%s is another word than %s', (column, field) => {
  expect(isNearMiss(column, field)).toBe(false);
});
