import type { Command } from 'commander';
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Job, type Run } from '#sdk';
import { pathOf } from '#job/job-file/anchor-paths';
import { MASK, presentable } from '#job/jobs/credentials';
import { inputFilesOf, inputNameOf } from '#job/jobs/data-paths';
import { variableValues } from '#job/templates/template';
import { say } from '../display/terminal';
import { Memo } from './memo';
import { openEmbedded, usesDefaultStore } from './open-client';
import { DEFAULT_DATA } from './store-flags';

/** What makes two commands the same piece of work, wherever they are typed. */
export interface SameWork {
  /** The job or workflow file, if there is one. */
  file: string | undefined;
  /** A workflow has no `input`. */
  job: Pick<Job, 'name' | 'variables'> & Partial<Pick<Job, 'input'>>;
  runId: string | undefined;
}

/**
 * The default store lies in the working folder, so the same job from another folder would start over and repeat every
 * call. This points the command at the store that has its run, as if `--data` had named it.
 */
export async function useEarlierStore(command: Command, work: SameWork, fresh: boolean): Promise<void> {
  if (!usesDefaultStore(command)) return;
  const here = resolve(DEFAULT_DATA);
  const file = work.file && resolve(work.file);
  const input = inputNameOf(inputFilesOf(work.job.input).map((path) => pathOf(path))) || undefined;
  const memo = new Memo('stores', [file, input, work.job.variables, work.runId]);

  // A run may have no memo, as after an upgrade. Most such runs were started beside their job or their input.
  const remembered = memo.read();
  const beside = [file, input].flatMap((path) => (path ? join(dirname(path), DEFAULT_DATA) : []));
  const others = (remembered ? [remembered] : beside).filter((store) => store !== here && isOwnFolder(store));

  const latest = fresh || others.length === 0 ? undefined : await latestRun(new Set([here, ...others]), work, input);
  const goesOnElsewhere = latest && latest.store !== here && (latest.run.state !== 'COMPLETED' || work.runId);
  if (goesOnElsewhere) {
    say(`Using the store ${latest.store}, which has run ${latest.run.id} of this job.`);
    command.setOptionValueWithSource('data', latest.store, 'cli');
  }
  memo.write(goesOnElsewhere ? latest.store : here);
}

async function latestRun(
  stores: Iterable<string>,
  { job, runId = '' }: SameWork,
  input: string | undefined,
): Promise<{ store: string; run: Run } | undefined> {
  let latest;
  for (const store of stores) {
    await using client = await openEmbedded({ data: store }, 'look');
    for await (const run of client.runs({ name: job.name || basename(input ?? '') })) {
      if (run.dryRun || run.runIdentifier !== runId || (input && run.inputName !== input)) continue;
      const stored = (await client.scheduler.getRun({ id: run.id })).job!;
      if (!hasVariables(stored, job.variables)) continue;
      if (!latest || run.startedAt! > latest.run.startedAt!) latest = { store, run };
      break;
    }
  }
  return latest;
}

/** A run shows its credentials masked, so any value passes for one of those. */
function hasVariables({ variables: shown }: Job, variables: Job['variables']): boolean {
  const given = presentable(Job.create({ variables })).variables;
  const masked = Object.entries(shown).filter(([name, { value }]) => name in given && value === MASK);
  return isDeepStrictEqual(variableValues(shown), variableValues({ ...given, ...Object.fromEntries(masked) }));
}

/** Another user's store is not ours to write rows into. */
function isOwnFolder(path: string): boolean {
  return existsSync(path) && statSync(path).uid === process.getuid?.();
}
