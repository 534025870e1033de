import { createFileRegistry, createRegistry, fromBinary, type Registry } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import type { Client, Metadata } from '@grpc/grpc-js';

/** Type names come from replies, so a service could name a new one in each. */
const MAX_TYPES = 1000;
const ASK_AGAIN_MS = 60_000;
const PATIENCE_MS = 5000;

/** The server that answered a call, and the metadata that it took. */
export interface Peer {
  client: Client;
  metadata: Metadata;
}

/** The types that an Any in a reply may hold: those of the schema, and those that the server has since described. */
export class AnyTypes {
  private readonly questions = new Map<string, { answered: Promise<void>; at: number }>();

  constructor(public registry: Registry) {}

  /** Asks reflection for these types, once for all the calls that want them. Says whether any of them is now known. */
  async learn(names: readonly string[], peer: Peer): Promise<boolean> {
    await Promise.all(names.map((name) => this.ask(name, peer)));
    return names.some((name) => this.registry.getMessage(name));
  }

  private async ask(name: string, peer: Peer): Promise<void> {
    const asked = this.questions.get(name);
    if (asked ? Date.now() < asked.at + ASK_AGAIN_MS : this.questions.size >= MAX_TYPES) return asked?.answered;
    // The call has been served, so whatever goes wrong here only leaves its Any as bytes.
    const answered = this.add(name, peer).catch(() => {});
    this.questions.set(name, { answered, at: Date.now() });
    return answered;
  }

  private async add(name: string, { client, metadata }: Peer): Promise<void> {
    const { fetchType } = require('./reflection-schema') as typeof import('./reflection-schema');
    const { inEitherVersion } = require('./reflection-stream') as typeof import('./reflection-stream');
    const withoutKey = metadata.clone();
    withoutKey.remove('idempotency-key');
    const files = await inEitherVersion(client, withoutKey, Date.now() + PATIENCE_MS, (it) => fetchType(it, name));
    this.registry = createRegistry(createFileRegistry(fromBinary(FileDescriptorSetSchema, files)), this.registry);
  }
}
