import { Injectable } from '@nestjs/common';
import { Binding, type BindRequest, type BindResponse } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import type { CheckScriptResponse } from '#contracts/script';
import { Peers } from '#platform/grpc/peers';
import { Reader } from '#rows/values/precedents';
import { kindNameOf, kindOf } from '#job/kinds/kinds';
import { DatasetReader } from '../datasets/dataset-reader';
import { Datasets } from '../datasets/datasets';
import type { DatasetRecord } from '../datasets/records';
import { JobFiles } from '../files/job-files';

/** The job's service could not be asked. Nothing is wrong with the job as far as anyone knows. */
export class ServiceFault extends Error {}

/** Has a batch-processor check a job against its input and its service. */
@Injectable()
export class Binder {
  constructor(
    private readonly datasets: Datasets,
    private readonly reader: DatasetReader,
    private readonly jobFiles: JobFiles,
    private readonly peers: Peers,
  ) {}

  /** Has a batch-processor load the job's processor while its input is read. A failure shows again in `bind`. */
  warmUp(job: Job, signal: AbortSignal): void {
    const { input, partition, maxParallelPartitions } = job;
    const kind = kindNameOf(job);
    if (!kind || !input?.file) return;
    const partitions = Math.min(partition?.fixedSize ? Infinity : (partition?.fixedCount ?? 1), maxParallelPartitions);
    this.peers
      .nextBatchProcessor()
      .warmUp({ kind, partitions }, { signal })
      .catch(() => {});
  }

  /** For a try that keeps its binding. @throws InvalidError if the job's code cannot run here, or no longer loads. */
  async vet(job: Job, signal: AbortSignal): Promise<void> {
    if (kindOf(job).runsServerFiles) await this.peers.nextBatchProcessor().vet({ job }, { signal });
  }

  /** @throws ServiceFault */
  async bind(job: Job, input: DatasetRecord, signal: AbortSignal): Promise<Binding> {
    // An empty file has no columns that could fit or not.
    if (input.fields.length === 0) {
      return Binding.create({ outputFields: job.output?.fields.map((field) => field.split(' as ').at(-1)!.trim()) });
    }
    const { binding, fault } = await this.ask(job, input, { checkOnly: false }, signal);
    if (!binding) throw new ServiceFault(fault);
    return binding;
  }

  /** What `bind` would find wrong with the code of the job's script. */
  async checkScript(job: Job, input: DatasetRecord, signal: AbortSignal): Promise<CheckScriptResponse | undefined> {
    return (await this.ask(job, input, { checkOnly: true }, signal)).check;
  }

  private async ask(
    job: Job,
    input: DatasetRecord,
    mode: { checkOnly: boolean },
    signal: AbortSignal,
  ): Promise<BindResponse> {
    const layout = input.layout && new Reader(job.name, 'input').view(input.layout);
    const open = {
      ...mode,
      job: await this.jobFiles.withSchemaAndCertificates(job),
      input: await this.datasets.describe({ ...input, layout }),
    };
    const blocks = this.reader.inOrder(input.id);
    async function* requests(): AsyncGenerator<BindRequest> {
      yield { open };
      for await (const block of blocks) yield { block };
    }
    return this.peers.nextBatchProcessor().bind(requests(), { signal });
  }
}
