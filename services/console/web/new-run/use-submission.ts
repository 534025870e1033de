import { useMutation } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import type { Submission } from '#contracts/scheduler';
import { call, isOutage, requireUnchanged } from '../api/client';
import { isUnanswered, once } from '../api/intentions';
import type { Dataset, Run, Sent } from '../api/types';
import { DraftStore } from './draft';
import { entrust } from './recipients';
import type { Work } from './use-read-job';

interface Request {
  work: Work;
  options: Sent<Submission>;
  /** The user knows of any unfinished run. */
  confirmed?: boolean;
}

/** The run cannot go on with this job or input. */
export class RestartRefusal extends Error {
  constructor(readonly run: Run) {
    super(run.message);
  }
}

/** The options that go on with a run, unless it has had another try since this look at it. */
export function goingOnWith({ id, tries }: Run): Sent<Submission> {
  return { continueRun: id, expectedTries: tries };
}

/** The name of the draft that goes on from a run's latest try. */
export function draftNameFor({ id, tries }: Run): string {
  return `${id}/${tries}`;
}

/** Tries or starts `work`, which is undefined while the form is not ready. It shows no outcome of any other work. */
export function useSubmission(store: DraftStore, work: Work | undefined, dataset: Dataset | undefined) {
  const [, navigate] = useLocation();
  async function prepare(): Promise<void> {
    store.update({ recipients: entrust(store.draft.recipients, store.job) });
    if (dataset && store.file) await requireUnchanged(store.file);
    for (const [id, file] of store.nodeFiles) if (store.job.text.includes(id)) await requireUnchanged(file);
  }

  const trial = useMutation({
    async mutationFn({ work, options }: Request) {
      await prepare();
      return (await call('scheduler', 'runJob', { ...work, options: { ...work.options, ...options, dryRun: true } }))
        .run as Run;
    },
  });
  /** Its result is the unfinished run that kept it from starting, if there is one. */
  const start = useMutation({
    async mutationFn({ work, options, confirmed }: Request) {
      await prepare();
      const request = { ...work, options };
      // After a lost answer, the unfinished run is the one that this very request started.
      const isDecided = confirmed || options.continueRun || isUnanswered(request);
      const unfinished = isDecided ? undefined : await unfinishedRun(work, dataset);
      if (unfinished) return unfinished;

      const answer = await once(request, (requestId) =>
        call('scheduler', 'startRun', { ...work, options: { ...work.options, ...options, requestId } }),
      );
      const run = answer.run as Run;
      if (run.result === 'RESTART_FAILED') throw new RestartRefusal(run);
      if (run.result === 'ALREADY_RUNNING' || run.result === 'ALREADY_COMPLETE')
        throw new Error(`Run ${run.id} is ${run.state.toLowerCase()} by now, so these changes were not used.`);
      // Should it fail, going on from this tab needs no credential typed again.
      DraftStore.named(draftNameFor(run), store.draft).copy(store);
      navigate(`/runs/${run.id}`);
      return undefined;
    },
  });

  const isCurrent = (sent?: Request) => work !== undefined && JSON.stringify(sent?.work) === JSON.stringify(work);
  const [tried, started] = [
    isCurrent(trial.variables) ? trial : undefined,
    isCurrent(start.variables) ? start : undefined,
  ];
  return {
    isReady: work !== undefined,
    database: work?.job?.output?.database ?? '',
    isTrying: trial.isPending,
    isStarting: start.isPending,
    trial: tried?.data,
    unfinished: started?.data,
    // A start that may have happened matters whatever has been typed since.
    error: started?.error ?? tried?.error ?? (isOutage(start.error) ? start.error : null),
    try(limit: number) {
      start.reset();
      trial.mutate({ work: work!, options: { limit } });
    },
    start: (options: Sent<Submission>, { confirmed = false } = {}) => start.mutate({ work: work!, options, confirmed }),
    dismiss: start.reset,
  };
}

export type FormSubmission = ReturnType<typeof useSubmission>;

/** The latest run over the same rows, or of this job over a file of the same name, unless it has completed. */
async function unfinishedRun({ job, workflow }: Work, dataset: Dataset | undefined): Promise<Run | undefined> {
  const { file, query } = job?.input ?? {};
  const named = job
    ? { name: job.name, inputName: dataset?.name ?? file ?? (query ? 'input.query' : 'input.text') }
    : { name: workflow?.name || 'workflow' };
  const filters = dataset ? [named, { inputDigest: dataset.digest }] : [named];
  const pages = await Promise.all(filters.map((filter) => call('scheduler', 'listRuns', { ...filter, pageSize: 1 })));
  const latest = pages.flatMap(({ runs }) => runs as Run[]);
  // One that never reached its service has called nothing that a second run could repeat.
  return latest.find(({ state, execution, nodes }) => state !== 'COMPLETED' && (execution || nodes.length > 0));
}
