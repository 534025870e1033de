import type { MessagePort } from 'node:worker_threads';
import type { ProcessRequest, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';

/** A partition's port carries its `Process` stream as it is, and says when a side has ended. */
export type ToThread = ProcessRequest | 'end';
export type FromThread = ProcessResponse | 'end';

/** The kind of processor that a thread should load ahead of its first partition. */
export type Forecast = string;

/** What a thread is told in order to take on a partition. */
export interface Assignment {
  open: ProcessRequest_Open;
  port: MessagePort;
}

export type { PartitionWorker } from '../targets/processor';
