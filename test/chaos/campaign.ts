import { mkdirSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { PHASES, Trial } from './trial';

/** A run takes some 20 s. This leaves room for a machine that is busy with much else. */
const RUN_TIMEOUT_MS = 300_000;
/** The longest fault, a freeze, heals within 17 s. */
const HEALING_TIMEOUT_MS = 45_000;
/** A campaign with this many faults for each workload sees to it that each gets them. */
const FAIR_SHARE = 3;

/**
 * Each file in `workloads/` exports `prepare(folder, trial)`, which sets up one run in an empty folder. It reports
 * 'processing' and 'delivery' to the trial, and returns a disposable with:
 *
 * - `input`: the text of a CSV file, under 64 kB.
 * - `definition(input)`: what the command is to run, given the job's `input`.
 * - `redrive(run)`, if the command is to go on with a redrive: the id of the run to redrive.
 * - `isWorkflow`, if that is a workflow. The command shows no upload of one, so no fault strikes there.
 * - `start(client, dataset)`: starts the run on a server, and returns its handle.
 * - `collect()`: takes the outputs away, as their reader would, the moment that the run has ended.
 * - `verify(run)`: throws if a promise was broken.
 *
 * One that exports `needsServer` is not given to the command, and has no `definition`.
 */
const WORKLOADS = readdirSync(join(__dirname, 'workloads')).map((file) => ({
  name: basename(file, '.ts'),
  ...require(`./workloads/${file}`),
}));

/**
 * Puts one run after another through a deployment, with a fault in each phase, until `count` faults have struck. Each
 * run's trial is added to `trials` as it begins.
 */
export async function campaign(deployment, count, random, trials) {
  const fitting = WORKLOADS.filter((it) => deployment.serves || !it.needsServer);
  const dealt = random.fork('workloads').deal(fitting);
  const kinds = Object.keys(deployment.faults);
  const decks = Object.fromEntries(PHASES.map((phase) => [phase, random.fork(phase).deal(kinds)]));
  const workloads = [];
  using _ = { [Symbol.dispose]: () => workloads.forEach((workload) => workload[Symbol.dispose]()) };
  const verdicts = [];

  for (let left = count; left > 0; left -= trials.at(-1).struck.length) {
    if (trials.length > 3 * count) throw new Error(`Only ${count - left} faults found their moment to strike.`);
    const name = `run-${trials.length + 1}`;
    const { name: workloadName, prepare } = dealt.next().value;
    const trial = new Trial(name, random.fork(name), workloadName);
    trials.push(trial);
    const folder = deployment.workspace.path(name);
    mkdirSync(folder);
    const workload = await prepare(folder, trial);
    workloads.push(workload);

    const yetToRun = count >= FAIR_SHARE * fitting.length ? Math.max(0, fitting.length - trials.length) : 0;
    const inflictAll = async () => {
      const phases = PHASES.filter((phase) => phase !== 'upload' || deployment.serves || !workload.isWorkflow);
      for (const phase of someOf(phases, left - FAIR_SHARE * yetToRun, trial.random.fork('phases'))) {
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
    const [, run] = await blaming(trial, () =>
      inTime(Promise.all([inflictAll(), runToItsEnd()]), RUN_TIMEOUT_MS, () =>
        trial.troubled ? 'Its last fault did not heal.' : 'The run did not end by itself.',
      ),
    );
    const verdict = () => blaming(trial, () => workload.verify(run));
    await verdict();
    verdicts.push(verdict);
  }

  // A process that woke late has had its chance to call or deliver something by now.
  await inTime(deployment.settle(), HEALING_TIMEOUT_MS, () => 'A server did not end after SIGTERM.');
  for (const verdict of verdicts) await verdict();
}

/** So many of the phases, or all, in their order. */
function someOf(phases, count, random) {
  const deck = random.deal(phases);
  const picked = phases.slice(0, count).map(() => deck.next().value);
  return phases.filter((phase) => picked.includes(phase));
}

async function blaming(trial, work) {
  try {
    return await work();
  } catch (error) {
    // A fault that is under way could start a process after all others have been ended. But it may be what hangs.
    trial.end();
    await Promise.race([trial.calm(), setTimeout(HEALING_TIMEOUT_MS, undefined, { ref: false })]);
    throw new Error(`${trial}: ${error.message}`, { cause: error });
  }
}

function inTime(work, ms, complaint) {
  const late = setTimeout(ms, undefined, { ref: false });
  return Promise.race([work, late.then(() => Promise.reject(new Error(complaint())))]);
}
