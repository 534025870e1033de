import { fromBinary } from '@bufbuild/protobuf';
import { type Any, AnySchema, DurationSchema } from '@bufbuild/protobuf/wkt';
import type { Metadata } from '@grpc/grpc-js';
import { valuesAt } from './wire-values';

const STATUS_DETAILS = 3;
const RETRY_INFO_DELAY = 1;

/** The `details` of the google.rpc.Status that came with an error. One that cannot be read has none. */
export function detailsOf(metadata: Metadata): Any[] {
  const [status] = metadata.get('grpc-status-details-bin');
  return Buffer.isBuffer(status) ? messagesAt(STATUS_DETAILS, status, (bytes) => fromBinary(AnySchema, bytes)) : [];
}

/** How long the error's google.rpc.RetryInfo asks us to wait, if it has one. */
export function retryDelayMs(metadata: Metadata): number | undefined {
  const info = detailsOf(metadata).find(({ typeUrl }) => typeUrl.endsWith('/google.rpc.RetryInfo'));
  if (!info) return undefined;
  const [delay] = messagesAt(RETRY_INFO_DELAY, info.value, (bytes) => fromBinary(DurationSchema, bytes));
  return delay ? Math.max(0, Math.ceil(Number(delay.seconds) * 1000 + delay.nanos / 1e6)) : 0;
}

function messagesAt<T>(fieldNumber: number, message: Uint8Array, decode: (bytes: Uint8Array) => T): T[] {
  try {
    return valuesAt(message, [fieldNumber]).map(decode);
  } catch {
    return [];
  }
}
