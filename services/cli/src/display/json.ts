import { messageJson, type Encoder } from '#platform/descriptors';

export function printJson<T>(name: string, codec: Encoder<T>, message: T): void {
  process.stdout.write(`${JSON.stringify(messageJson(name, codec, message))}\n`);
}
