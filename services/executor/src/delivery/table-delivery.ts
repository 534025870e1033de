import { Injectable } from '@nestjs/common';
import { LoadReport, type Report } from '#contracts/run';
import { attemptsOf } from '#job/jobs/attempts';
import { millis } from '#platform/durations';
import { withFullStop } from '#platform/errors';
import { rowNumber } from '#rows/block';
import { encodeReject } from '#rows/reject';
import { pause } from '#platform/timing';
import { failureBudget, overBudgetMessage } from '../checkpoints/failure-budget';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import { routeId, type RouteRef } from '../datasets/routes/route-ids';
import { previewOutput } from '../datasets/preview-output';
import { RowMoves } from '../datasets/row-moves';
import { ALL_ROWS } from '../datasets/row-set';
import { Views } from '../datasets/views';
import { Executions, type FullPlan } from '../executions/executions';
import { failuresOf, type ExecutionRecord } from '../executions/records';
import { ServerFiles } from '../files/server-files';
import { DatabaseOutage } from '#connectors/databases/connect';
import type { OnWait } from '#connectors/databases/driver/database';
import { hasSideEffects, isCopy } from '#job/kinds/kinds';
import { mapEach } from '#platform/map-each';
import { destinationsOf, loadOf } from '../tables/job-load';
import { deliverLoad, type Delivery } from '../tables/loading/deliver-load';
import type { Destination, Load, Outcome, RefusedRow, Results } from '../tables/loading/load';
import { atEarlierPlaces } from '../tables/loading/moved-rows';
import { previewUpdates, rehearseLoad } from '../tables/loading/rehearse-load';
import { withResults } from '../tables/update-fields';
import { groupRejects } from './findings';
import { Withdrawals } from './withdrawals';
import type { Verdict } from '../executions/transitions';
import { judge } from './verdict';

interface Ending {
  verdict: Verdict;
  report: Partial<Report>;
}

const COMPLETED: Verdict = { state: 'COMPLETED', message: '' };
const KEY_IS_TAKEN =
  'The table has that key already, from an earlier load or an earlier row. To skip or update such rows, set onConflict to SKIP or UPDATE.';

/** Loads the results of a complete run into its tables, and accounts for the rows that the database refuses. */
@Injectable()
export class TableDelivery {
  constructor(
    private readonly executions: Executions,
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly views: Views,
    private readonly withdrawals: Withdrawals,
    private readonly files: ServerFiles,
  ) {}

  async deliver(
    claimed: ExecutionRecord,
    plan: FullPlan,
    approve: Delivery['approve'],
    signal: AbortSignal,
  ): Promise<Ending> {
    const load = await this.loadOf(claimed, plan);
    const budget = failureBudget(plan.job, claimed.total);
    const allowance = budget - failuresOf(claimed);
    // A limit that reaches the last row completes the run, which then writes what it shows.
    const { changes = [] } = plan.lastRow > 0 && !plan.dryRun ? await this.preview(claimed, plan, signal) : {};
    let outcome;
    try {
      if (plan.dryRun) return await this.rehearse(claimed, plan, load, signal);
      const onWait = this.showWaits(claimed);
      outcome = await withRetries(plan, load, { attempt: claimed.deliveries, allowance, approve, onWait, signal });
    } catch (error) {
      if (!(error instanceof DatabaseOutage) || signal.aborted) throw error;
      return { verdict: { state: 'FAILED', message: error.message, outage: true }, report: {} };
    }
    const { committed, rejects, ebatch = 0, tables, repeatOf = '', precedents = [], warnings } = outcome;
    if (committed) {
      await this.withdrawals.record(claimed, rejects);
      const verdict = repeatOf ? { ...COMPLETED, message: whyNotLoaded(repeatOf, ebatch) } : COMPLETED;
      const report = LoadReport.create({ ebatch, tables: repeatOf ? [] : tables, repeatOf });
      return { verdict, report: { load: report, precedents, warnings, changes } };
    }
    // The rows keep their results, so that a restart calls none of them again.
    const reasons = await groupRejects([rejects.map((row) => encodeReject({ ...row, cells: [] }, row))], plan);
    const message = `${whyRefused(rejects, plan, claimed.total, allowance, budget)} Nothing was loaded.`;
    return { verdict: { state: 'FAILED', message }, report: { reasons } };
  }

  /** What a try with a limit would do to the rows that it updates. */
  async preview(claimed: ExecutionRecord, plan: FullPlan, signal: AbortSignal): Promise<Partial<Report>> {
    if (!destinationsOf(plan.job).some(({ update }) => update)) return {};
    const fromRow = claimed.report.samples[0]?.row ?? 0;
    try {
      return {
        changes: await previewUpdates(await this.loadOf(claimed, plan), fromRow, signal, this.showWaits(claimed)),
      };
    } catch (error) {
      if (!(error instanceof DatabaseOutage) || signal.aborted) throw error;
      return { warnings: [`The old values could not be read. ${error.message}`] };
    }
  }

  /** Keeps what the load is waiting for in the execution's message, unless that says why it is stopping. */
  private showWaits(claimed: ExecutionRecord): OnWait {
    let shown = claimed.message;
    return async (obstacle) => {
      const message = obstacle ? `The load is waiting for ${obstacle}.` : '';
      if (message === shown) return;
      shown = message;
      await this.executions.change(claimed, (execution) => {
        if (execution.state === 'RUNNING' && execution.deliveries === claimed.deliveries) execution.message = message;
      });
    };
  }

  private async rehearse(claimed: ExecutionRecord, plan: FullPlan, load: Load, signal: AbortSignal): Promise<Ending> {
    // A dry run has no replies, so the results of calls are not those that would be loaded.
    const hasReplies = !hasSideEffects(plan.job);
    const { rejects, tables } = await rehearseLoad(load, signal, { hasReplies, onWait: this.showWaits(claimed) });
    await this.withdrawals.record(claimed, rejects);
    const report = tables.length > 0 ? { load: LoadReport.create({ tables }) } : {};
    return { verdict: judge(await this.executions.get(claimed.id), plan), report };
  }

  private async loadOf(claimed: ExecutionRecord, { job, binding, dryRun, load: plan }: FullPlan): Promise<Load> {
    const conventions = isCopy(job) ? plan!.conventions : undefined;
    const input = await this.datasets.get(claimed.inputDataset);
    const source = { fields: input.fields, rows: () => this.reader.rows(input.id), total: claimed.total };
    const moved = plan!.moves && RowMoves.parse(plan!.moves);
    const loadedSource = moved
      ? { ...atEarlierPlaces(source, moved, claimed.total), total: moved.earlierTotal }
      : source;
    const destinationsWith = async (dataset: string, from: typeof loadedSource): Promise<Destination[]> => {
      const destinations: Destination[] = [];
      for (const destination of destinationsOf(job)) {
        const results =
          dryRun && hasSideEffects(job)
            ? await this.uncalled(dataset, { binding, input })
            : await this.resultsOf({ dataset, route: destination.route }, from.total);
        destinations.push({ ...withResults(destination, results, { job, binding }, from), conventions });
      }
      return destinations;
    };
    const { outputDataset, loadedDataset } = claimed;
    const hasRunAgain = loadedDataset !== '' && loadedDataset !== outputDataset;
    return {
      ...loadOf(claimed, { job, binding }, plan!, input, this.files),
      destinations: await destinationsWith(outputDataset, source),
      loaded: hasRunAgain ? await destinationsWith(loadedDataset, loadedSource) : undefined,
      moved,
    };
  }

  /** A dry run's results have no cells, so the rows that it would call stand in for them. */
  private async uncalled(results: string, bound: Parameters<typeof previewOutput>[1]): Promise<Results> {
    const { fields, rows } = previewOutput(this.reader, bound);
    const wouldBeCalled = await this.reader.rowSet([results], ALL_ROWS);
    return { fields, rows: () => mapEach(rows(), (page) => page.filter((row) => wouldBeCalled.has(rowNumber(row)))) };
  }

  private async resultsOf(ref: RouteRef, total: number) {
    // Numbered past the input's, a drained row does not share the fate of its batch's last row.
    const view = await this.views.open(routeId(ref), { drainOffset: total });
    return { fields: view.dataset.fields, rows: view.rows, blocks: view.blocks };
  }
}

/** A lost connection takes its transaction with it, or else the next attempt finds that committed. */
async function withRetries({ job: { retry } }: FullPlan, load: Load, delivery: Delivery): Promise<Outcome> {
  for (let failures = 0; ; failures++) {
    try {
      return await deliverLoad(load, delivery);
    } catch (error) {
      if (!(error instanceof DatabaseOutage) || failures + 1 >= attemptsOf(retry)) throw error;
      await pause(Math.min(millis(retry!.backoff) * 2 ** failures, millis(retry!.maxBackoff)), delivery.signal);
      await delivery.approve();
    }
  }
}

function whyNotLoaded(run: string, ebatch: number): string {
  return (
    `Run ${run} loaded the same rows${ebatch ? ` as batch ${ebatch}` : ''}, and they are still there, so nothing was ` +
    'loaded. The tables keep any corrections from its redrives. To load them a second time, use --fresh.'
  );
}

function whyRefused(
  rejects: RefusedRow[],
  { files, job }: FullPlan,
  total: number,
  allowance: number,
  budget: number,
): string {
  const last = rejects.at(-1)!;
  if (last.number > total) return `A row that drain() routed failed with ${last.code}: ${last.message}`;
  const reject = rejects[allowance] ?? last;
  const hasChoice = destinationsOf(job).some(
    (it) => it.key.length > 0 && !it.update && it.onConflict === 'UNSPECIFIED',
  );
  const message =
    reject.code === 'CONFLICT' && hasChoice ? `${withFullStop(reject.message)} ${KEY_IS_TAKEN}` : reject.message;
  return overBudgetMessage({ ...reject, message, cells: [] }, files, budget);
}

/** The report of a try that has failed with results that no table has. They are not to be shown as succeeded. */
export function notLoaded({ succeeded }: ExecutionRecord, { load }: FullPlan): Partial<Report> {
  const rows = succeeded - (load?.loadedRows ?? 0);
  return rows > 0 ? { load: LoadReport.create({ notLoaded: rows }) } : {};
}
