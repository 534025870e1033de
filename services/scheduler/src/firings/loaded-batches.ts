import { Injectable } from '@nestjs/common';
import { Status } from 'nice-grpc';
import type { Job } from '#contracts/job';
import type { Batch, ListBatchesRequest } from '#contracts/load';
import { ignoreStatus } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { databaseOf } from '#job/jobs/databases';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import { variableValues } from '#job/templates/template';
import { Definitions } from '../definitions/definitions';
import { OPEN } from './firings';
import { FiringRecord, nameOf, type FileRecord, type TriggerRecord } from '../triggers/records';
import { firingVariables } from '../triggers/variables';

/** How long a listing of files waits for a database. */
const PATIENCE_MS = 3000;
const NO_LIMIT = 2 ** 31 - 1;

type Address = Pick<ListBatchesRequest, 'database' | 'variables'>;

/** Asks the databases of a trigger's jobs what they still hold of its firings, whose runs may be long gone. */
@Injectable()
export class LoadedBatches {
  constructor(
    private readonly definitions: Definitions,
    private readonly peers: Peers,
    private readonly store: Store,
    private readonly log: Log,
  ) {}

  /** In words, why the rows of these files must not be loaded again. Undefined if the trigger's tables have none. */
  async obstacle(trigger: TriggerRecord, files: Pick<FileRecord, 'id' | 'path'>[]): Promise<string | undefined> {
    const jobs = await this.loadingJobs(trigger);
    for (const { id, path } of jobs.length > 0 ? files : []) {
      const firings = await this.store.read((db) => db.findBy(FiringRecord, { fileId: id }));
      if (firings.some(({ state }) => OPEN.includes(state))) {
        return `Rows of ${path} are being processed. Wait until that has ended.`;
      }
      const loaded = await this.stillLoaded(trigger, jobs, firings);
      if (loaded.length === 0) continue;
      const [batches, them] = loaded.length > 1 ? ['batches', 'those'] : ['batch', 'that'];
      return `Rows of ${path} are still loaded, in ${batches} ${loaded.join(', ')}. Roll ${them} back first.`;
    }
    return undefined;
  }

  /** By a file's id, the number of a batch whose rollback took rows of it. A database that is out of reach tells of none. */
  async rolledBack(trigger: TriggerRecord): Promise<Map<string, number>> {
    const jobs = await this.loadingJobs(trigger);
    const byFile = new Map<string, number>();
    const byAddress = new Map<string, Map<string, number>>();
    const signal = AbortSignal.timeout(PATIENCE_MS);
    for (const firing of jobs.length > 0 ? await this.oneFiringPerBatch(trigger) : []) {
      for (const job of jobs) {
        const address = addressOf(job, trigger, firing);
        const key = JSON.stringify(address);
        if (!byAddress.has(key)) byAddress.set(key, await this.rolledBackRuns(trigger, address, signal));
        const ebatch = byAddress.get(key)!.get(firing.run);
        if (ebatch) byFile.set(firing.fileId!, ebatch);
      }
    }
    return byFile;
  }

  private async stillLoaded(trigger: TriggerRecord, jobs: Job[], firings: FiringRecord[]): Promise<number[]> {
    // One firing can answer for all that loaded the same batches. One that failed may have committed unnoticed.
    const suspects = firings.filter(({ run, state, batches }) => run && (batches || state !== 'COMPLETED'));
    const loaded = new Set<number>();
    for (const firing of new Map(suspects.map((it) => [it.batches || it.run, it])).values()) {
      for (const job of jobs) {
        const batches = await this.list({ ...addressOf(job, trigger, firing), runId: firing.run });
        for (const { ebatch, rollbackDate } of batches) if (!rollbackDate) loaded.add(ebatch);
      }
    }
    return [...loaded].sort((a, b) => a - b);
  }

  /** The latest firing for each loaded batch, among the files that are still in the folder. */
  private oneFiringPerBatch({ id }: TriggerRecord): Promise<FiringRecord[]> {
    const chosen = `SELECT max(it.id) FROM rowcall_firings it JOIN rowcall_watched_files f ON f.id = it.file_id
      WHERE f.trigger_id = :id AND f.gone_at IS NULL AND it.batches <> '' GROUP BY it.file_id, it.batches`;
    return this.store.read((db) =>
      db.createQueryBuilder(FiringRecord, 'firing').where(`firing.id IN (${chosen})`, { id }).getMany(),
    );
  }

  private async rolledBackRuns(
    trigger: TriggerRecord,
    address: Address,
    signal: AbortSignal,
  ): Promise<Map<string, number>> {
    try {
      const batches = await this.list({ ...address, rolledBack: true, limit: NO_LIMIT }, signal);
      return new Map(batches.flatMap(({ runs, ebatch }) => runs.map((run) => [run, ebatch])));
    } catch (error) {
      this.log.failure('rollbacks could not be looked up', error, { trigger: nameOf(trigger) });
      return new Map();
    }
  }

  private async loadingJobs({ definition, spec }: TriggerRecord): Promise<Job[]> {
    return spec.folder ? (await this.definitions.get(definition)).jobs.filter(databaseOf) : [];
  }

  private async list(request: Partial<ListBatchesRequest>, signal?: AbortSignal): Promise<Batch[]> {
    const listed = await this.peers.loads.listBatches(request, { signal }).catch(ignoreStatus(Status.NOT_FOUND));
    return listed?.batches ?? [];
  }
}

/** It has only the variables that the database's name may use, so that firings which load one database have one address. */
function addressOf(job: Job, trigger: TriggerRecord, firing: FiringRecord): Address {
  const database = databaseOf(job);
  const values = variableValues({ ...job.variables, ...firingVariables(firing, trigger.spec.folder?.path) });
  return { database, variables: Object.fromEntries([...values].filter(([name]) => database.includes(name))) };
}
