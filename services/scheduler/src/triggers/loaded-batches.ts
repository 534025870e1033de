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

  /** The numbers of these firings' batches that have not been rolled back. */
  async of(trigger: TriggerRecord, firings: FiringRecord[]): Promise<number[]> {
    const { jobs } = await this.definitions.get(trigger.definition);
    // One firing can answer for all that loaded the same batches. One that failed may have committed unnoticed.
    const suspects = firings.filter(({ run, state, batches }) => run && (batches || state !== 'COMPLETED'));
    const loaded = new Set<number>();
    for (const firing of new Map(suspects.map((it) => [it.batches || it.run, it])).values()) {
      for (const job of jobs.filter(databaseOf)) {
        const variables = { ...job.variables, ...firingVariables(firing, trigger.spec.folder?.path) };
        const batches = await this.batchesOf(firing.run, { ...job, variables });
        for (const { ebatch, rollbackDate } of batches) if (!rollbackDate) loaded.add(ebatch);
      }
    }
    return [...loaded].sort((a, b) => a - b);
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
