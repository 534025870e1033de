import { writeSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { deserialize, serialize } from 'node:v8';
import type { ProcessRequest, ProcessResponse } from '#contracts/batch_processor';
import type { Findings } from '../host';

/** What a handler's process is started with. */
export interface Launch {
  file: string;
  timeoutMs: number;
}

/** These go over Node's IPC channel. A partition's first request is its `open`. */
export type ToHandler = { partition: number; request: ProcessRequest | 'end' | 'stop' } | 'close';

export type FromHandler =
  | { partition: number; response: ProcessResponse | 'end' }
  /** Its last message: every call is accounted for. */
  | { farewell: Findings };

/** The pipe for `FromHandler`. Unlike the IPC channel it is written at once, which a process that is exiting needs. */
export const REPORTS_FD = 4;
/** The signal by which the watchdog ends a process that it cannot interrupt. */
export const BLOCKED_SIGNAL = 'SIGALRM';
const LENGTH_BYTES = 4;

export function writeReport(message: FromHandler): void {
  const body = serialize(message);
  const frame = Buffer.concat([Buffer.alloc(LENGTH_BYTES), body]);
  frame.writeUInt32BE(body.length);
  for (let written = 0; written < frame.length;) written += writeSync(REPORTS_FD, frame, written);
}

export function readReports(pipe: Readable, listener: (message: FromHandler) => void): void {
  let length: number | undefined;
  pipe.on('readable', () => {
    for (let bytes: Buffer | null; (bytes = pipe.read(length ?? LENGTH_BYTES) as Buffer | null);) {
      // A process that is killed may leave half a message.
      if (bytes.length < (length ?? LENGTH_BYTES)) return;
      if (length !== undefined) listener(deserialize(bytes) as FromHandler);
      length = length === undefined ? bytes.readUInt32BE() : undefined;
    }
  });
}
