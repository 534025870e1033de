import { openStore } from '#platform/store/open-store';
import { encodeRow, joinBlock } from '#rows/block';
import { Workspace } from '../../../../../test/support/workspace';
import { DatasetReader } from '../../datasets/dataset-reader';
import { Datasets } from '../../datasets/datasets';
import { ALL_ROWS, RowSet } from '../../datasets/row-set';
import { EXECUTOR_SCHEMA } from '../../schema';
import { LongResults } from './long-results';

test('the parts of a long result keep their places, also in an output from which another row was withdrawn', async () => {
  await using work = new Workspace();
  const store = await openStore({ data: work.path('data') }, EXECUTOR_SCHEMA);
  await using _ = { [Symbol.asyncDispose]: () => store.onApplicationShutdown() };
  const datasets = new Datasets(store);
  const output = await datasets.create({ kind: 'output', name: 'output', fields: ['n'], header: true });
  const withdrawn = new RowSet();
  withdrawn.add(1);
  await datasets.update(output.id, { withdrawn: withdrawn.toString() });

  const parts = [1, 2].map((place) => {
    const block = joinBlock([encodeRow({ number: 7, line: 8, cells: [place] })]);
    return { row: 7, dataset: 'long', first: place, last: place, block };
  });
  const claim = { id: 'run/job', plan: { outputDataset: output.id, binding: { openEnded: false } } };
  await store.write(new LongResults(claim).add(parts, [], false));

  const places = [];
  for await (const { first } of new DatasetReader(datasets, store).stored('long', ALL_ROWS)) places.push(first);
  expect(places).toEqual([1, 2]);
});
