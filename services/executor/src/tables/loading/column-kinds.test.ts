import { Layout } from '#contracts/dataset';
import { Input } from '#contracts/job';
import { into } from '../fixtures/warehouse';
import { kindsOf } from './column-kinds';
import { fillersOf } from './fillers';

test.each([
  [undefined, ['2025-01-31'], 'text'],
  [undefined, [1, 1.5], 'real'],
  [undefined, [{ json: '9223372036854775807' }], 'integer'],
  [undefined, [{ json: '9223372036854775808' }], 'decimal'],
  ['DATE', ['2025-01-31', null], 'date'],
  ['DATE', ['2025-01-31', '2025-01-31T08:30:00'], 'timestamp'],
  ['DATE', ['2025-01-31', 'infinity'], 'text'],
  ['DATE', ['03/04/2025'], 'text'],
  ['TIMESTAMP', ['2025-01-31'], 'timestamp'],
  ['TIMESTAMP', ['2025-01-31T08:30:00Z'], 'instant'],
  ['TIMESTAMP', ['2025-01-31T08:30:00Z', '2025-01-31T08:30:00'], 'text'],
  ['TIMESTAMP', [1738312200], 'integer'],
  ['INSTANT', [], 'instant'],
  ['DECIMAL', [5], 'decimal'],
  ['REAL', [5, { json: '1e-07' }], 'real'],
  ['BOOLEAN', [0, 1], 'boolean'],
  ['JSON', [{ json: '1' }, { json: '[]' }], 'json'],
])('a column of type %s with %j is created as %s', async (type, cells, kind) => {
  const layout = Layout.create({ columnTypes: type && { a: type } });
  const destination = into(
    't',
    ['a'],
    cells.map((cell) => [cell]),
  );
  const load = { source: { input: Input.create(), layout } };
  expect(await kindsOf(load, destination, fillersOf(destination, new Map()))).toEqual([kind]);
});
