import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { PHASES, Trial } from './trial';

const RUN_TIMEOUT_MS = 150_000;

/**
 * Each file in `workloads/` exports `prepare(folder, trial)`, which sets up one run in an empty folder. It reports
 * 'processing' and 'delivery' to the trial, and returns a disposable with:
 *
 * - `input`: the text of a CSV file, under 64 kB.
 * - `definition(input)`: what the command is to run, given the job's `input`.
 * - `start(client, dataset)`: starts the run on a server, and returns its handle.
 * - `collect()`: takes the outputs away, as their reader would, the moment that the run has ended.
 * - `verify(run)`: throws if a promise was broken.
 *
 * One that exports `needsServer` is not given to the command, and has no `definition`.
 */
const WORKLOADS = readdirSync(join(__dirname, 'workloads')).map((file) => require(`./workloads/${file}`));

/** Puts one run after another through a deployment, with a fault in each phase, until `count` faults have struck. */
export async function campaign(deployment, count, random) {
  const dealt = random.fork('workloads').deal(WORKLOADS.filter((it) => deployment.serves || !it.needsServer));
  const kinds = Object.keys(deployment.faults);
  const decks = Object.fromEntries(PHASES.map((phase) => [phase, random.fork(phase).deal(kinds)]));
  const workloads = [];
  using _ = { [Symbol.dispose]: () => workloads.forEach((workload) => workload[Symbol.dispose]()) };
  const verdicts = [];
  const struck = [];

  while (struck.length < count) {
    if (verdicts.length > 3 * count) throw new Error(`Only ${struck.length} faults found their moment to strike.`);
    const name = `run-${verdicts.length + 1}`;
    const trial = new Trial(name, random.fork(name));
    const folder = deployment.workspace.path(name);
    mkdirSync(folder);
    const workload = await dealt.next().value.prepare(folder, trial);
    workloads.push(workload);

    const inflictAll = async () => {
      for (const phase of PHASES.slice(-(count - struck.length))) {
        const kind = decks[phase].next().value;
        await trial.inflict(kind, phase, deployment.faults[kind]);
      }
    };
    const runToItsEnd = async () => {
      const run = await deployment.run(workload, trial);
      await workload.collect();
      trial.end();
      return run;
    };
    const [, run] = await blaming(trial, () => Promise.all([inflictAll(), inTime(runToItsEnd())]));
    const verdict = () => blaming(trial, () => workload.verify(run));
    await verdict();
    verdicts.push(verdict);
    struck.push(...trial.struck);
  }

  // A process that woke late has had its chance to call or deliver something by now.
  await deployment.settle();
  for (const verdict of verdicts) await verdict();
  return struck;
}

async function blaming(trial, work) {
  try {
    return await work();
  } catch (error) {
    throw new Error(`${trial}: ${error.message}`, { cause: error });
  }
}

function inTime(run) {
  const late = setTimeout(RUN_TIMEOUT_MS, undefined, { ref: false });
  return Promise.race([run, late.then(() => Promise.reject(new Error('The run did not end by itself.')))]);
}
