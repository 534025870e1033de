import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { postgresPrograms } from '../support/postgres';

const run = promisify(execFile);

/** Ends a deployment as it stands, and copies all that may explain its failure to a new folder, which it returns. */
export async function keepEvidence({ workspace, store }, trials, failure) {
  const folder = mkdtempSync(join(tmpdir(), 'rowcall-chaos-failure-'));
  const story = trials.flatMap(({ name, workload, struck }) => [
    `${name}: ${workload}`,
    ...struck.map(({ time, kind, phase }) => `  ${time} ${kind} in ${phase}`),
  ]);
  writeFileSync(join(folder, 'failure.txt'), `${failure}\n\n${story.join('\n')}\n`);

  await workspace.killAll();
  mkdirSync(join(folder, 'logs'));
  for (const [at, { child, stdout, stderr }] of workspace.started.entries()) {
    const heading = `${child.spawnargs.join(' ')}\nProcess ${child.pid} ended with ${child.signalCode ?? child.exitCode}`;
    writeFileSync(join(folder, 'logs', `${at + 1}.log`), `${heading}\n${stdout}${stderr}`);
  }
  // Node's own copy refuses pipes and sockets.
  await run('cp', ['-a', workspace.folder, join(folder, 'work')]);
  await store.close(join(folder, 'postgres'));
  for (const { name, warehouse } of trials.filter((trial) => trial.warehouse))
    await run(join(postgresPrograms(), 'pg_dump'), ['--file', join(folder, `${name}-warehouse.sql`), warehouse]);
  return folder;
}
