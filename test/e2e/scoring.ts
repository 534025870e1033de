import { customers, startTarget } from '../support/target';
import { Workspace } from '../support/workspace';

/** A folder in which job.json sends the rows of in.csv to a target of its own, and writes out.csv. */
export async function scoring(rows, settings = {}) {
  const target = await startTarget();
  const work = new Workspace();
  const job = { input: { file: 'in.csv' }, grpc: target.grpc, output: { file: 'out.csv' }, ...settings };
  work.write('in.csv', customers(rows));
  work.write('job.json', job);
  return {
    target,
    work,
    job,
    async [Symbol.asyncDispose]() {
      await work.close();
      target.stop();
    },
  };
}

/** The id of every call that the target got, in ascending order. */
export function calledIds(target) {
  return target.calls.map(({ id }) => id).sort((a, b) => a - b);
}
