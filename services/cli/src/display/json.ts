import { messageJson, type Encoder } from '#platform/descriptors';
import { harmlessJson } from './terminal';

export function printJson<T>(name: string, codec: Encoder<T>, message: T): void {
  process.stdout.write(`${harmlessJson(messageJson(name, codec, message))}\n`);
}
