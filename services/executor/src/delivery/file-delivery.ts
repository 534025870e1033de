import { Injectable } from '@nestjs/common';
import { hash } from 'node:crypto';
import { locationOf } from '#connectors/locations/locations';
import { refuseEditedRejects, writeRejects } from '#connectors/locations/rejects-file';
import { filesOf, isExact } from '#job/jobs/outputs';
import { hasRoutes } from '#job/kinds/kinds';
import { guardedCellWarnings } from '#rows/formulas';
import { isPerBatch } from '#job/scripts/batch-files';
import { WrittenFiles } from '#connectors/locations/written-files';
import { Datasets } from '../datasets/datasets';
import { parseRouteId } from '../datasets/routes/route-ids';
import { Views } from '../datasets/views';
import type { FullPlan } from '../executions/executions';
import type { ExecutionRecord } from '../executions/records';
import { ServerFiles } from '../files/server-files';
import type { FormulaOptions } from '#connectors/formats/core/table';
import { writeTable } from '#connectors/formats/write-table';
import { destinationFiles, type Destination } from './destinations';
import { FileGuard } from './file-guard';
import type { Verdict } from '../executions/transitions';
import { RouteViews } from '../datasets/routes/route-views';

/** Writes the rejects file in any case, and the output files if the run is complete. */
@Injectable()
export class FileDelivery {
  constructor(
    private readonly datasets: Datasets,
    private readonly views: Views,
    private readonly routes: RouteViews,
    private readonly files: ServerFiles,
    private readonly guard: FileGuard,
  ) {}

  /** Returns warnings. */
  async deliver(
    claimed: ExecutionRecord,
    plan: FullPlan,
    { state }: Verdict,
    approve: () => Promise<void>,
    signal: AbortSignal,
  ): Promise<string[]> {
    const file = plan.job.rejects?.file;
    const rejects = file ? [{ dataset: plan.rejectsDataset, file }] : [];
    const outputs: Destination[] = [];
    for await (const destination of destinationFiles(this.routes, plan)) outputs.push(destination);
    // An earlier owner of this delivery may only be frozen. Without its drafts, it can commit nothing when it wakes.
    for (const { file } of [...outputs, ...rejects]) {
      for (let earlier = 1; earlier < claimed.deliveries; earlier++) {
        await locationOf(file).abandon(file, draftTag(claimed.id, earlier));
      }
    }
    const patterns = hasRoutes(plan.job) ? filesOf({ ...plan.job, rejects: undefined }).filter(isPerBatch) : [];
    const written = patterns.length > 0 ? new WrittenFiles((folder) => this.files.locate(folder)) : undefined;
    const draft = { tag: draftTag(claimed.id, claimed.deliveries), approve };
    const guarded = new Map<string, number>();
    for (const destination of [...rejects, ...(state === 'COMPLETED' ? outputs : [])]) {
      const [path, isRejects] = [this.files.locate(destination.file), destination === rejects[0]];
      // It was checked before this try began, which may be long ago.
      if (claimed.try > 1) await this.guard.checkOwn(claimed, destination);
      else if (isRejects) await refuseEditedRejects(path);
      const exact = isExact(plan.job, parseRouteId(destination.dataset).route);
      const formulas = { exact, onGuarded: (cells: number) => guarded.set(destination.file, cells) };
      const write = () => this.write(destination, formulas, draft, signal, written);
      await (isRejects ? writeRejects(path, await this.datasets.count(destination.dataset), write) : write());
    }
    const warnings = guardedCellWarnings(guarded);
    for (const pattern of state === 'COMPLETED' ? patterns : []) {
      await approve();
      warnings.push(...(await written!.removeStale(pattern)));
    }
    return warnings;
  }

  private async write(
    { dataset, file }: Destination,
    formulas: FormulaOptions,
    draft: { tag: string; approve: () => Promise<void> },
    signal: AbortSignal,
    written: WrittenFiles | undefined,
  ): Promise<void> {
    const chunks = writeTable(file, await this.views.toWrite(dataset), formulas);
    async function* bytes(): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        signal.throwIfAborted();
        yield chunk;
      }
    }
    await locationOf(file).write(this.files.locate(file), written?.noting(file, bytes()) ?? bytes(), draft);
  }
}

function draftTag(executionId: string, delivery: number): string {
  return `${hash('sha256', executionId).slice(0, 12)}-${delivery}`;
}
