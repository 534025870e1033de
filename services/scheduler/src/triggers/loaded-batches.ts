import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import type { Job } from '#contracts/job';
import type { Batch } from '#contracts/load';
import { hasStatus } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { databaseOf } from '#platform/jobs/databases';
import { variableValues } from '#platform/templates/template';
import { Definitions } from '../definitions/definitions';
import type { FiringRecord, TriggerRecord } from './records';
import { firingVariables } from './variables';

/** Asks the databases of a trigger's jobs what they still hold of its firings, whose runs may be long gone. */
@Injectable()
export class LoadedBatches {
  constructor(
    private readonly definitions: Definitions,
    private readonly peers: Peers,
  ) {}

  /** A batch of these firings that has not been rolled back. */
  async anyOf(trigger: TriggerRecord, firings: FiringRecord[]): Promise<Batch | undefined> {
    const { jobs } = await this.definitions.get(trigger.definition);
    // One firing can answer for all that loaded the same batches. One that failed may have committed unnoticed.
    const suspects = firings.filter(({ run, state, batches }) => run && (batches || state !== 'COMPLETED'));
    for (const firing of new Map(suspects.map((it) => [it.batches || it.run, it])).values()) {
      for (const job of jobs.filter(databaseOf)) {
        const variables = { ...job.variables, ...firingVariables(firing, trigger.spec.folder?.path) };
        const loaded = (await this.batchesOf(firing.run, { ...job, variables })).find((it) => !it.rollbackDate);
        if (loaded) return loaded;
      }
    }
    return undefined;
  }

  private async batchesOf(runId: string, job: Job): Promise<Batch[]> {
    const variables = Object.fromEntries(variableValues(job.variables));
    try {
      return (await this.peers.loads.listBatches({ database: databaseOf(job), variables, runId })).batches;
    } catch (error) {
      if (hasStatus(error, Status.NOT_FOUND)) return [];
      throw error;
    }
  }
}
