import type { LoadPlan } from '#contracts/executor';
import type { Job } from '#contracts/job';
import { RowMoves } from '../datasets/row-moves';
import type { FullPlan } from '../executions/executions';

/** A workflow's job for a node, with the batch size and the higher cost limit that a redrive of the node has set. */
export function asRedriven(job: Job, { batch, cost }: Job): Job {
  return {
    ...job,
    batch: job.batch && batch ? { ...job.batch, size: batch.size } : job.batch,
    cost: job.cost?.max && cost?.max ? { ...job.cost, max: Math.max(job.cost.max, cost.max) } : job.cost,
  };
}

/** Tells a load where the rows of its last committed round are now, however many tries have moved them since. */
export function withMoves(
  load: LoadPlan | undefined,
  before: FullPlan | null,
  latest?: RowMoves,
): LoadPlan | undefined {
  if (!load?.round || !before?.load) return load;
  const stored = load.round === before.load.round ? before.load.moves : undefined;
  if (!latest) return { ...load, moves: stored };
  const moves = stored ? RowMoves.parse(stored).followedBy(latest) : latest;
  return { ...load, moves: moves.toStored(), loadedDataset: load.loadedDataset || before.outputDataset };
}
