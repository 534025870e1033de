import type { BindResponse, ProcessRequest, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { Dataset } from '#contracts/dataset';
import type { Job } from '#contracts/job';
import type { EncodedRow } from '#rows/block';

/** What is done with a job's rows. `Tools` are what it needs of the main thread. */
export type Processor<Tools = unknown> = {
  /** Readies what `bind` will need, while the input is being read. */
  warmUpTools?(tools: Tools): Promise<unknown>;
  /** Checks what it can of a job that has no input yet. @throws InvalidError */
  vet?(job: Job, tools: Tools): Promise<void>;
  /** Decides, once for a try, all that its partitions must agree on. @throws InvalidError */
  bind(job: Job, input: Dataset, blocks: AsyncIterable<EncodedRow[]>, tools: Tools): Promise<BindResponse>;
} & (
  | {
      /** Takes on one partition, on a worker thread. */
      start(open: ProcessRequest_Open, send: Send): PartitionWorker;
    }
  | {
      /** Takes on one partition, for a processor that has a place of its own to run it. @throws InvalidError */
      host(open: ProcessRequest_Open, send: Send, tools: Tools): PartitionWorker;
    }
);

export type Send = (response: ProcessResponse) => void;

/** The working end of one `Process` stream. */
export interface PartitionWorker {
  receive(request: ProcessRequest): void;
  /** No more requests will come. */
  endInput(): void;
  /** Nobody is listening any more. */
  stop(): void;
  /** Resolves once every result is sent. */
  run(): Promise<void>;
}
