import { openStore } from '#platform/store/open-store';
import { createDatabase } from '../../../../test/support/postgres';
import { describeWithPostgres } from '../../../../test/support/stores';
import { Workspace } from '../../../../test/support/workspace';
import { EXECUTOR_SCHEMA } from '../schema';
import { NewMarks } from './marks';
import { readLateFailures } from './row-marks';

describe('SQLite', () => {
  declareTests((work) => ({ data: work.path('data') }));
});
describeWithPostgres('PostgreSQL', () => {
  declareTests(async () => ({ database: await createDatabase() }));
});

function declareTests(newLocation) {
  test('the late failures of a try are found among its marks, whatever characters their messages hold', async () => {
    await using work = new Workspace();
    const store = await openStore(await newLocation(work), EXECUTOR_SCHEMA);
    await using _ = { [Symbol.asyncDispose]: () => store.onApplicationShutdown() };
    const history = { execution: 'run/job', history: 'latest' };
    const marks = new NewMarks().addAll('UNCERTAIN', [1, 2]);
    marks.add('FAILED_LATE', 2, 'lost');
    marks.add('FAILED_LATE', 3, 'lost');
    marks.add('FAILED_LATE', 4, 'bad byte \0');
    await store.write((db) => marks.insert(db, history));
    await store.write((db) => new NewMarks().addAll('FAILED_LATE', [5]).insert(db, { ...history, history: 'other' }));

    expect(Object.fromEntries(await readLateFailures(store, history))).toEqual({
      2: 'lost',
      3: 'lost',
      4: 'bad byte \uFFFD',
    });
  });
}
