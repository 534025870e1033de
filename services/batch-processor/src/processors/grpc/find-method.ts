import { createFileRegistry, fromBinary, type DescMethod, type Registry } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { InvalidError, messageOf } from '#platform/errors';

export function takesOneRequest({ methodKind }: DescMethod): boolean {
  return methodKind === 'unary' || methodKind === 'server_streaming';
}

/**
 * Finds a method in a serialized FileDescriptorSet.
 * @throws InvalidError if it is not there, or streams its requests.
 */
export function findMethod(descriptorSet: Uint8Array, name: string): { method: DescMethod; registry: Registry } {
  const wanted = splitMethodName(name);
  const registry = readRegistry(descriptorSet);

  const service = registry.getService(wanted.service);
  if (!service) {
    const services = [...registry].filter(({ kind }) => kind === 'service').map(({ typeName }) => typeName);
    throw unknownService(wanted.service, services, 'The schema');
  }

  const method = service.methods.find((candidate) => candidate.name === wanted.method);
  if (!method) {
    const methods = service.methods.map((candidate) => candidate.name);
    throw new InvalidError(`${service.typeName} has no method "${wanted.method}". Its methods: ${list(methods)}.`);
  }

  if (!takesOneRequest(method)) {
    const others = service.methods.filter(takesOneRequest).map((other) => other.name);
    throw new InvalidError(
      `${service.typeName}/${method.name} takes a stream of requests, and a row makes one. ` +
        `The methods of this service that take one: ${list(others)}.`,
    );
  }
  return { method, registry };
}

/** Accepts `pkg.Service/Method`, `/pkg.Service/Method` and `pkg.Service.Method`. */
export function splitMethodName(name: string): { service: string; method: string } {
  const [, service, method] = /^[/.]?(\w+(?:\.\w+)*)[/.](\w+)$/.exec(name.trim()) ?? [];
  if (!service || !method) throw new InvalidError(`grpc.method is "${name}". Write it as package.Service/Method.`);
  return { service, method };
}

export function unknownService(name: string, known: string[], owner: string): InvalidError {
  return new InvalidError(`${owner} has no service "${name}". Its services: ${list(known.toSorted())}.`);
}

function readRegistry(descriptorSet: Uint8Array): Registry {
  try {
    return createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptorSet));
  } catch (cause) {
    throw new InvalidError(`The schema is not a FileDescriptorSet with all its imports: ${messageOf(cause)}`, {
      cause,
    });
  }
}

function list(names: string[]): string {
  return names.join(', ') || 'none';
}
