import type { MetadataValue } from '@grpc/grpc-js';
import { InvalidError } from '#platform/errors';
import { isBase64 } from './base64';

export function metadataKey(name: string): string {
  if (!/^[\w.-]+$/.test(name)) {
    throw new InvalidError(`grpc.metadata: "${name}" is not a valid key. Use letters, digits, "-", "_" and ".".`);
  }
  return name.toLowerCase();
}

/** `Refusal` says whose fault a bad value is. Its message leaves the value out, which may be a credential. */
export function metadataValue(key: string, text: string, Refusal: new (message: string) => Error): MetadataValue {
  if (key.endsWith('-bin')) {
    if (!isBase64(text)) throw new Refusal(`grpc.metadata.${key} must be base64.`);
    return Buffer.from(text, 'base64');
  }
  if (/[^ -~]/.test(text)) {
    throw new Refusal(`grpc.metadata.${key} can hold only printable ASCII, with no line breaks.`);
  }
  return text;
}
