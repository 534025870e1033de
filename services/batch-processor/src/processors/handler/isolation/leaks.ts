import type { LateFailure } from '#contracts/batch_processor';
import type { InputFile } from '#contracts/dataset';
import { lineOf } from '#rows/places';
import { presentable } from '../../../targets/wording';
import type { Findings } from '../host';
import { describeThrown } from '../source-line';
import type { BackgroundWork, Call } from './background-work';

/** How long a process that has only a connection or an interval left is given to end by itself. */
const LEFT_OPEN_MS = 2000;

const LEFT_OPEN =
  'The handler left something open, such as a connection or an interval, and its process was ended all the same. ' +
  'Close it in teardown, so that nothing it still holds is lost.';

/** What an error that nobody was waiting for means for the run, and for the rows of the call that it came from. */
export function blame(call: Call | undefined, what: string, error: unknown, files: InputFile[]): Findings {
  const problem = `${what}: ${describeThrown(error)}`;
  if (!call)
    return { fault: `${problem}. No row's call made it, so a row may count as succeeded whose work has failed.` };
  const fault = `${problem}. It came from the call for line ${lineOf(call.rows[0]!, files)}`;
  if (!call.hasSucceeded) {
    call.leak ??= new Error(problem);
    return { fault: `${fault}. Await all that a row does.` };
  }
  return {
    fault: `${fault}, which had already returned and is now rejected. Await all that a row does, and redrive the run.`,
    lateFailures: failuresOf(call, problem),
  };
}

/** Waits until the process has nothing left to do. Work that a row has left behind gets `timeoutMs`. */
export async function awaitLastWork(work: BackgroundWork, timeoutMs: number, files: InputFile[]): Promise<Findings> {
  process.channel?.unref();
  const idle = new Promise<boolean>((resolve) => process.once('beforeExit', () => resolve(true)));
  const isIdleWithin = (ms: number): Promise<boolean> =>
    Promise.race([idle, new Promise<boolean>((resolve) => setTimeout(resolve, ms, false).unref())]);

  for (let waitedMs = LEFT_OPEN_MS; !(await isIdleWithin(LEFT_OPEN_MS)); waitedMs += LEFT_OPEN_MS) {
    const calls = await work.unfinishedCalls();
    if (calls.length === 0) return { warning: LEFT_OPEN };
    if (waitedMs < timeoutMs) continue;
    const problem = 'Work that the handler did not await was still going on at the end of the run, and was cut off';
    const first = calls.map(({ rows }) => rows[0]!).reduce((a, b) => (a.number < b.number ? a : b));
    return {
      fault:
        `${problem}. The rows that began it are rejected, the first at line ${lineOf(first, files)}. ` +
        'Await all that a row does, close clients in teardown, and redrive the run.',
      lateFailures: calls.flatMap((call) => failuresOf(call, `${problem}.`)),
    };
  }
  return {};
}

function failuresOf({ rows }: Call, problem: string): LateFailure[] {
  return rows.map(({ number }) => ({ row: number, message: presentable(problem) }));
}
