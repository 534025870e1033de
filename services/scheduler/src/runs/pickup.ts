import type { DatasetServiceClient } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import { whatIsCalled } from '#job/jobs/changes';
import { digest } from './identity';

/** The same for two submissions that would give the same results, though each has uploaded its input afresh. */
export async function pickupKey(jobs: Job[], datasets: DatasetServiceClient): Promise<string> {
  const rowsOf = async ({ input }: Job): Promise<unknown> =>
    input?.dataset ? (await datasets.getDataset({ dataset: input.dataset })).dataset?.digest : input;
  return digest(await Promise.all(jobs.map(rowsOf)), jobs.map(whatIsCalled));
}
