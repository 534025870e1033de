import { Status } from 'nice-grpc';
import type { DatasetServiceClient } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import { whatIsCalled } from '#job/jobs/changes';
import { ignoreStatus } from '#platform/errors';
import { digest } from './identity';

/** The same for two submissions that would give the same results, though each has uploaded its input afresh. */
export async function pickupKey(jobs: Job[], datasets: DatasetServiceClient): Promise<string> {
  async function rowsOf({ input }: Job): Promise<unknown> {
    // A finished node needs no upload. Any other job that lacks its own is refused when it is prepared.
    const upload =
      input?.dataset && (await datasets.getDataset({ dataset: input.dataset }).catch(ignoreStatus(Status.NOT_FOUND)));
    return upload ? upload.dataset?.digest : input;
  }
  return digest(await Promise.all(jobs.map(rowsOf)), jobs.map(whatIsCalled));
}
