import { Status } from 'nice-grpc';
import type { DatasetServiceClient } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import { hasStatus } from '#platform/errors';
import { whatIsCalled } from '#job/jobs/changes';
import { digest } from './identity';

/** The same for two submissions that would give the same results, though each has uploaded its input afresh. */
export async function pickupKey(jobs: Job[], datasets: DatasetServiceClient): Promise<string> {
  async function rowsOf({ input }: Job): Promise<unknown> {
    try {
      return input?.dataset ? (await datasets.getDataset({ dataset: input.dataset })).dataset?.digest : input;
    } catch (error) {
      // A finished node needs no upload. Any other job is refused when it is prepared.
      if (hasStatus(error, Status.NOT_FOUND)) return input;
      throw error;
    }
  }
  return digest(await Promise.all(jobs.map(rowsOf)), jobs.map(whatIsCalled));
}
