import { status } from '@grpc/grpc-js';
import { mkdirSync, rmSync } from 'node:fs';
import { range } from '../../support/range';
import { scoredCustomers } from '../../support/target';
import { ROWCALL } from '../../support/workspace';
import { calledIds, scoring } from '../scoring';

/** Runs the command in a subfolder of the workspace, which has its own state folder. */
function runIn(work, folder, ...args) {
  mkdirSync(work.path(folder), { recursive: true });
  work.env.XDG_STATE_HOME = work.path('state');
  return work.spawn('env', '-C', folder, process.execPath, ROWCALL, 'run', '--json', ...args).ended;
}

test.concurrent('a job goes on from any folder while it is unfinished, and starts anew once it is not', async () => {
  await using setup = await scoring(6);
  const { work, target } = setup;
  const first = await runIn(work, 'a', '../job.json', '--limit', '2');
  const second = await runIn(work, 'b/c', work.path('job.json'), '--limit', '2');
  const third = await runIn(work, '.', 'job.json');

  expect(second.stderr).toContain(`Using the store ${work.path('a/.rowcall')}, which has run ${first.json.id}`);
  expect(third.json).toMatchObject({ id: first.json.id, result: 'COMPLETED' });
  expect(calledIds(target)).toEqual(range(1, 6));
  expect(work.read('out.csv')).toBe(scoredCustomers(6));

  expect((await runIn(work, 'b', '../job.json')).json.id).not.toBe(first.json.id);
  expect(work.has('b/.rowcall')).toBe(true);
});

test.concurrent('a run beside its input is found without a note, and its identifier completes only once', async () => {
  await using setup = await scoring(3);
  const { work, target } = setup;
  const job = ['--input', work.path('in.csv'), '--grpc', `${target.grpc.address}/${target.grpc.method}`];
  await runIn(work, '.', ...job, '--run-id', 'june');
  rmSync(work.path('state'), { recursive: true });

  expect((await runIn(work, 'a', ...job, '--run-id', 'june')).json.result).toBe('ALREADY_COMPLETE');
  expect(calledIds(target)).toEqual([1, 2, 3]);
});

test.concurrent('a workflow goes on from another folder, unless --fresh or --data says otherwise', async () => {
  await using setup = await scoring(3);
  const { work, target, job } = setup;
  job.grpc = { ...job.grpc, metadata: { authorization: 'Bearer {door}' } };
  work.write('flow.json', { variables: { door: { value: 'open-sesame' } }, nodes: [{ name: 'score', job }] });
  target.before = ({ id }) => {
    if (id === 3) throw { code: status.INVALID_ARGUMENT, details: 'Not yet' };
  };
  const { id } = (await runIn(work, 'a', '../flow.json')).json;

  expect((await runIn(work, 'b', '../flow.json')).json).toMatchObject({ id, tries: 2 });
  expect((await runIn(work, 'b', '../flow.json', '--data', 'own')).json.id).not.toBe(id);
  const fresh = await runIn(work, 'b', '../flow.json', '--fresh');
  expect(fresh.json.id).not.toBe(id);
  expect((await runIn(work, 'a', '../flow.json')).json).toMatchObject({ id: fresh.json.id, tries: 2 });
});
