import { fromJsonString, toBinary } from '@bufbuild/protobuf';
import type { IncomingMessage } from 'node:http';
import { descriptorRegistry } from '#platform/descriptors';
import { InvalidError, messageOf } from '#platform/errors';

export async function readBody(request: IncomingMessage, maxKilobytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  // Destroying the request would take the refusal down with it.
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxKilobytes << 10) throw new InvalidError(`The request is larger than ${maxKilobytes} kB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Reads protobuf's JSON mapping, which refuses unknown keys and wrong types, and returns the encoded message. */
export function encodeJson(typeName: string, json: string): Uint8Array {
  const type = descriptorRegistry().getMessage(typeName)!;
  try {
    return toBinary(type, fromJsonString(type, json));
  } catch (cause) {
    throw new InvalidError(messageOf(cause), { cause });
  }
}
