import type { MessagePort } from 'node:worker_threads';
import type {
  ProcessRequest,
  ProcessRequest_Open,
  ProcessResponse,
  WarmUpRequest_Processor,
} from '#contracts/batch_processor';

/** A partition's port carries its `Process` stream as it is, and says when a side has ended. */
export type ToThread = ProcessRequest | 'end';
export type FromThread = ProcessResponse | 'end';

/** The thread's end of one `Process` stream. */
export interface PartitionWorker {
  receive(request: ProcessRequest): void;
  /** No more requests will come. */
  endInput(): void;
  /** Nobody is listening any more. */
  stop(): void;
  /** Resolves once every result is sent. */
  run(): Promise<void>;
}

/** What a thread is told in order to load what it will need. */
export type Forecast = WarmUpRequest_Processor;

/** What a thread is told in order to take on a partition. */
export interface Assignment {
  open: ProcessRequest_Open;
  port: MessagePort;
}
