import { randomUUID } from 'node:crypto';
import { connect } from '#sdk';
import { collect } from '../../support/collect';
import { range } from '../../support/range';
import { Workspace } from '../../support/workspace';

/** One server that allows handlers, for all the tests of a file. */
export function shareHandlerServer(env = {}) {
  const server = {
    /**
     * A job over rows with the ids from 1, whose handler has this source. In it, `note(value)` adds to
     * the job's `notes()`.
     */
    job(rows, source, settings = {}) {
      const name = randomUUID();
      const job = {
        name,
        input: { text: ['id', ...range(1, rows)].join('\n') },
        handler: { file: `${name}.mjs` },
        ...settings,
        retry: { backoff: { nanos: 1e6 }, ...settings.retry },
      };
      const write = (code) =>
        server.files.write(
          `${name}.mjs`,
          `import { appendFileSync } from 'node:fs'; const note = (it) => appendFileSync('${name}.notes', JSON.stringify(it) + '\\n');\n${code}`,
        );
      write(source);
      server.files.write(`${name}.notes`, '');
      return {
        spec: job,
        write,
        run: (options) => server.client.run(job, { runIdentifier: 'only', ...options }),
        notes: () =>
          server.files
            .read(`${name}.notes`)
            .split('\n')
            .filter(Boolean)
            .map((line) => JSON.parse(line)),
      };
    },
    rows: (run) => collect(server.client.handle(run.id).rows({ partial: true })),
    rejects: (run) => collect(server.client.handle(run.id).rejects()),
  };
  beforeAll(async () => {
    server.files = new Workspace();
    Object.assign(server.files.env, env);
    server.process = await server.files.serve('--files', '.', '--allow-handlers', '--threads', '2');
    server.client = connect(server.process.address);
  });
  afterAll(async () => {
    await server.client?.close();
    await server.files.close();
  });
  return server;
}
