import { Run, type Result_Code } from '#contracts/run';
import { toRun, type PrunedRecord, type RunRecord } from './records';

/** The answer to a request that starts nothing. */
export function answer(run: RunRecord, result: Result_Code, message: string): Run {
  return { ...toRun(run), result, message };
}

export function answerForPruned({ run: id, state }: PrunedRecord, name: string, runIdentifier: string): Run {
  const [result, message] =
    state === 'COMPLETED'
      ? (['ALREADY_COMPLETE', 'It completed so long ago that its results have been pruned.'] as const)
      : ([
          'RESTART_FAILED',
          `It ended ${state} so long ago that its progress has been pruned. Start over with --fresh.`,
        ] as const);
  return Run.create({ id, name, runIdentifier, state, result, message, rows: {}, report: {} });
}

/** Its caller died between the end of the run and the end of the download. A new run would call every row again. */
export function answerForUncollected(run: RunRecord, pickup: string): Run {
  if (run.pickup === pickup) return answer(run, 'COMPLETED', 'It had completed before, so nothing was called.');
  return answer(
    run,
    'RESTART_FAILED',
    `Run ${run.id} completed, but its files were never fetched, and the job or its input has changed since. ` +
      'Fetch them with "rowcall output" if you need them, and start over with --fresh.',
  );
}
