import { clone } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema, type FileDescriptorProto } from '@bufbuild/protobuf/wkt';
import { InvalidError } from '#platform/errors';
import { candidatesFor } from '#job/protos/declarations';
import { link, type Linked } from '#job/protos/link';
import { isWellKnownImport } from '#job/protos/well-known';
import { unknownService } from './find-method';
import { repairNodeDescriptors } from './reflection-repair';
import type { ReflectionStream } from './reflection-stream';
import type { Question } from './reflection-wire';

/**
 * Asks for a service's file and all that it needs, and returns them as a FileDescriptorSet.
 * @param server How messages name the server.
 */
export async function fetchSchema(stream: ReflectionStream, service: string, server: string): Promise<Uint8Array> {
  const received = new ReceivedFiles(stream);
  if (!(await received.fetchSymbols([service]))) throw await notDescribed(stream, service, server);

  const { descriptorSet, services, unresolved } = await received.complete((it) => it.services.includes(service));
  if (services.includes(service)) return descriptorSet;
  const missing = [...new Set(unresolved.map(({ name }) => name.replace(/^\./, '')))].join(', ');
  const flaw = missing ? `lacks ${missing}` : 'is inconsistent';
  throw new InvalidError(`${server} gave a schema for ${service} that ${flaw}. Set grpc.proto to its .proto file.`);
}

/** Asks for the file of a message type. The set lacks the type if the server does not know it, or all that it needs. */
export async function fetchType(stream: ReflectionStream, name: string): Promise<Uint8Array> {
  const received = new ReceivedFiles(stream);
  await received.fetchSymbols([name]);
  return (await received.complete(({ unresolved }) => unresolved.length === 0)).descriptorSet;
}

async function notDescribed(stream: ReflectionStream, service: string, server: string): Promise<InvalidError> {
  const { services } = await stream.ask('listServices', '*');
  const known = services.map((name) => name.replace(/^\./, '')).filter((name) => !name.startsWith('grpc.reflection.'));
  if (known.length > 0 && !known.includes(service)) return unknownService(service, known, server);
  return new InvalidError(`${server} does not describe ${service}. Set grpc.proto to its .proto file.`);
}

class ReceivedFiles {
  private readonly files = new Map<string, FileDescriptorProto>();
  private readonly asked = new Set<string>();

  constructor(private readonly stream: ReflectionStream) {}

  /** @returns Whether that brought a new file. */
  async fetchSymbols(names: string[]): Promise<boolean> {
    if (await this.fetch('fileContainingSymbol', names)) return true;
    // Node servers know a symbol that has no package only with a leading dot.
    const dotted = names.map((name) => `.${name}`);
    return this.fetch('fileContainingSymbol', dotted);
  }

  /** Asks for what the files need, until that is enough or the server has no more. */
  async complete(isEnough: (linked: Linked) => boolean): Promise<Linked> {
    for (;;) {
      await this.fetchImports();
      const linked = this.link();
      // A Go server may know an import under another path than its importer does, but still finds its types by name.
      const wanted = linked.unresolved.flatMap(candidatesFor).map((name) => name.slice(1));
      if (isEnough(linked) || !(await this.fetchSymbols(wanted))) return linked;
    }
  }

  /** Some servers send a file's imports along with it, and others wait to be asked. */
  private async fetchImports(): Promise<void> {
    const absent = [...this.files.values()]
      .flatMap((file) => file.dependency)
      .filter((name) => !this.files.has(name) && !isWellKnownImport(name));
    if (await this.fetch('fileByFilename', absent)) await this.fetchImports();
  }

  /** Works on copies, because a name may resolve differently once more files have come. */
  private link(): Linked {
    const files = [...this.files.values()].map((file) => clone(FileDescriptorProtoSchema, file));
    repairNodeDescriptors(files);
    return link(files);
  }

  private async fetch(kind: Question['kind'], subjects: string[]): Promise<boolean> {
    const fresh = [...new Set(subjects)].filter((subject) => !this.asked.has(subject));
    for (const subject of fresh) this.asked.add(subject);

    const before = this.files.size;
    const answers = await Promise.all(fresh.map((subject) => this.stream.ask(kind, subject)));
    for (const file of answers.flatMap(({ files }) => files)) this.files.set(file.name, file);
    return this.files.size > before;
  }
}
