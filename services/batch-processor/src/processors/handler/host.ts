import type { ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { PartitionWorker } from '../../targets/processor';

/** What a host has found out apart from any call's result. */
export type Findings = Partial<Pick<ProcessResponse, 'fault' | 'lateFailures' | 'warning'>>;

/**
 * The place where a handler runs for one try. Whole partitions run there, attempts and limits included, so that rows
 * and results travel in blocks and calling the handler is a plain function call.
 */
export interface HandlerHost {
  start(open: ProcessRequest_Open, send: (response: ProcessResponse) => void): PartitionWorker;
  /** Runs `teardown`, and frees the place. */
  close(): Promise<Findings>;
}
