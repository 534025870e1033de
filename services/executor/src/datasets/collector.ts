import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { Chores } from '#platform/chores';
import { Store } from '#platform/store/store';
import { Datasets } from './datasets';
import { DatasetRecord } from './records';

const INTERVAL_MS = 10 * 60_000;
/** An upload or a plan has this long to become part of a run. */
const GRACE_MS = 24 * 60 * 60_000;

/** Deletes the datasets that no execution refers to: unused uploads, replaced inputs, and what a crash left. */
@Injectable()
export class Collector implements OnApplicationBootstrap {
  constructor(
    private readonly datasets: Datasets,
    private readonly store: Store,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    this.chores.repeat('collecting datasets', INTERVAL_MS, (shutdown) => this.collect(shutdown));
  }

  /** Lets go of the held datasets, but for those that are wanted and those too new to be known to anyone. */
  async releaseExcept(wanted: ReadonlySet<string>): Promise<void> {
    const where = { held: true, touchedAt: LessThan(this.graceStart()) };
    for (const { id } of await this.store.read((db) => db.find(DatasetRecord, { select: { id: true }, where }))) {
      if (!wanted.has(id)) await this.store.write((db) => db.update(DatasetRecord, { id, ...where }, { held: false }));
    }
  }

  private async collect(shutdown: AbortSignal): Promise<void> {
    const graceStart = this.graceStart();
    const unused = await this.store.read(
      (db) => db.sql<{ id: string }[]>`
        SELECT id FROM rowcall_datasets WHERE touched_at < ${graceStart} AND NOT held
          AND part_of NOT IN (SELECT id FROM rowcall_executions)
        EXCEPT SELECT view_of FROM rowcall_datasets
        EXCEPT SELECT source_dataset FROM rowcall_executions
        EXCEPT SELECT input_dataset FROM rowcall_executions
        EXCEPT SELECT output_dataset FROM rowcall_executions
        EXCEPT SELECT rejects_dataset FROM rowcall_executions
        EXCEPT SELECT loaded_dataset FROM rowcall_executions`,
    );
    for (const { id } of unused)
      if (!shutdown.aborted) await this.datasets.deleteIfUnusedSince(id, graceStart, shutdown);
    if (unused.length > 0) await this.store.reclaimSpace();
  }

  private graceStart(): number {
    return Math.floor(this.store.now() - GRACE_MS);
  }
}
