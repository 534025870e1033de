import { randomUUID } from 'node:crypto';
import { collect } from '../../support/collect';
import { customers } from '../../support/target';
import { Workspace } from '../../support/workspace';

const { startRowcall } = require('../../../dist/services/cli/src/testing.js');

export const milliseconds = (ms) => ({ seconds: Math.floor(ms / 1000), nanos: (ms % 1000) * 1e6 });

/** The ids that a target was called with, in order. */
export const idsCalled = ({ calls }) => calls.map(({ id }) => id);
export const keysOf = ({ calls }, id) => calls.filter((call) => call.id === id).map(({ key }) => key);

/** One server for all the tests of the file or block that calls this. `options` is given the folder of its files. */
export function shareServer(options = () => ({})) {
  const server = {
    /** A job over so many customers, with short backoffs. Each call of the result submits the same run, with changes. */
    job(rows, job) {
      const runIdentifier = randomUUID();
      const retry = { backoff: milliseconds(1), ...job.retry };
      const whole = { input: { text: customers(rows) }, ...job, retry };
      return (changes, submission) => server.client.run({ ...whole, ...changes }, { runIdentifier, ...submission });
    },
    run: (rows, job) => server.job(rows, job)(),
    rows: (run) => collect(server.client.handle(run.id).rows({ partial: true })),
    rejects: (run) => collect(server.client.handle(run.id).rejects()),
  };
  beforeAll(async () => {
    server.files = new Workspace();
    server.client = await startRowcall({ files: server.files.folder, ...(await options(server.files)) });
  });
  afterAll(async () => {
    await server.client?.close();
    await server.files.close();
  });
  return server;
}
