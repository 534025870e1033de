import type { ProcessRequest, ProcessResponse } from '#contracts/batch_processor';

/** A partition's port carries its `Process` stream as it is, and says when a side has ended. */
export type ToThread = ProcessRequest | 'end';
export type FromThread = ProcessResponse | 'end';
