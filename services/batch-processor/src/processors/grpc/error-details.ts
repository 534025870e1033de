import { fromBinary } from '@bufbuild/protobuf';
import { type Any, AnySchema, DurationSchema } from '@bufbuild/protobuf/wkt';
import type { Metadata } from '@grpc/grpc-js';
import { valuesAt } from './wire-values';

const STATUS_DETAILS = 3;
const RETRY_INFO_DELAY = 1;

type Describe = (detail: Uint8Array) => string[];

/** The messages of google/rpc/error_details.proto, by their field numbers. */
const DESCRIPTIONS = new Map<string, Describe>([
  ['google.rpc.BadRequest', each(1, 1, 2, 3)],
  ['google.rpc.PreconditionFailure', each(1, 1, 2, 3)],
  ['google.rpc.QuotaFailure', each(1, 1, 2)],
  ['google.rpc.Help', each(1, 1, 2)],
  ['google.rpc.ErrorInfo', (detail) => [[texts(detail, 2, 1), ...each(3, 1, 2)(detail)].join(', ')]],
  ['google.rpc.ResourceInfo', (detail) => [texts(detail, 1, 2, 4)]],
  ['google.rpc.LocalizedMessage', (detail) => [texts(detail, 2)]],
  ['google.rpc.RequestInfo', (detail) => [`request ${texts(detail, 1)}`]],
  // Its stack entries would crowd out everything else.
  ['google.rpc.DebugInfo', (detail) => [texts(detail, 2)]],
  // It is obeyed, and the run shows the wait.
  ['google.rpc.RetryInfo', () => []],
]);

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

/** An error's message, followed by what its google.rpc details add, such as the field that was wrong. */
export function withDetails(message: string, details: readonly Pick<Any, 'typeUrl' | 'value'>[]): string {
  const added = details.flatMap(describe).filter((text) => text && text !== message);
  return added.length > 0 ? `${message} (${added.join('; ')})` : message;
}

function describe({ typeUrl, value }: Pick<Any, 'typeUrl' | 'value'>): string[] {
  const type = typeUrl.slice(typeUrl.lastIndexOf('/') + 1);
  try {
    return DESCRIPTIONS.get(type)?.(value) ?? [type];
  } catch {
    // A detail that cannot be read must not hide the error that it came with.
    return [type];
  }
}

/** One description for each message in the field `list`. */
function each(list: number, ...fields: number[]): Describe {
  return (detail) => valuesAt(detail, [list]).map((item) => texts(item, ...fields));
}

function texts(message: Uint8Array, ...fields: number[]): string {
  return fields
    .flatMap((field) => valuesAt(message, [field]).map((bytes) => Buffer.from(bytes).toString()))
    .filter(Boolean)
    .join(': ');
}

function messagesAt<T>(fieldNumber: number, message: Uint8Array, decode: (bytes: Uint8Array) => T): T[] {
  try {
    return valuesAt(message, [fieldNumber]).map(decode);
  } catch {
    return [];
  }
}
