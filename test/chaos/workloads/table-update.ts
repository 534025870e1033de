import { setTimeout } from 'node:timers/promises';
import { customers, scoreOf, startTarget } from '../../support/target';
import { Workspace } from '../../support/workspace';
import { openDatabase } from '../loaded-table';

const ROWS = 150;
const IDS = Array.from({ length: ROWS }, (_, i) => i + 1);

/** Calls a slow service and writes its replies back to a table that lacks a few rows. Then a rollback is killed. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const present = IDS.filter(() => random.between(1, 20) > 1);
  let onWrite = () => {};
  const { db, database, close } = await openDatabase(folder, trial, () => onWrite());
  await db.sql('CREATE TABLE tiers (id integer PRIMARY KEY, tier text)');
  await db.sql(`INSERT INTO tiers VALUES ${present.map((id) => `(${id}, 'old ${id}')`).join()}`);
  const target = await startTarget({
    async before() {
      trial.reach('processing');
      onWrite = () => trial.reach('delivery');
      await setTimeout(trial.troubled ? 600 : 40);
    },
  });
  const definition = (input) => ({
    name: trial.name,
    input,
    grpc: target.grpc,
    output: { database, table: 'tiers', action: 'UPDATE', key: ['id'], fields: ['tier'] },
    partition: { fixedCount: 3 },
    maxFailures: ROWS - present.length,
    commitInterval: 5,
    concurrency: 2,
  });

  const tiers = () => db.rows('SELECT * FROM tiers ORDER BY id');
  const old = present.map((id) => `${id} old ${id}`);
  const updated = present.map((id) => `${id} ${scoreOf({ id }).tier}`);
  let isRolledBack = false;

  async function rollBackTwice(ebatch) {
    await using work = new Workspace();
    const doomed = work.start('rollback', ebatch, '--target', database, '--json');
    onWrite = () => doomed.child.kill('SIGKILL');
    await doomed.ended;
    expect([old, updated]).toContainEqual(await tiers());
    expect(await work.rowcall('rollback', ebatch, '--target', database)).toMatchObject({ code: 0 });
    isRolledBack = true;
  }

  return {
    input: customers(ROWS),
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect() {},
    async verify({ state, message, rows }) {
      expect({ state, message, rows }).toEqual({
        state: 'COMPLETED',
        message: '',
        rows: { total: ROWS, succeeded: present.length, rejected: ROWS - present.length },
      });
      // An update that was made twice would count its rows twice, and keep the new values as old ones.
      expect(await db.rows('SELECT row_count FROM rowcall_batches')).toEqual([String(present.length)]);
      if (!isRolledBack) {
        expect(await tiers()).toEqual(updated);
        await rollBackTwice((await db.rows('SELECT ebatch FROM rowcall_batches'))[0]);
      }
      expect(await tiers()).toEqual(old);
    },
    [Symbol.dispose]() {
      close();
      target.stop();
    },
  };
}
