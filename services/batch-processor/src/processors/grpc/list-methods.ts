import { createFileRegistry, fromBinary, type DescMessage } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import type { ListMethodsResponse_Method as Method } from '#contracts/discovery';
import type { GrpcCall } from '#contracts/job';
import { InvalidError, PreconditionError } from '#platform/errors';
import { CallError } from '../../targets/target';
import { takesOneRequest } from './find-method';
import { askReflection } from './reflection';
import { fetchSchema } from './reflection-schema';
import type { ReflectionStream } from './reflection-stream';

// Somebody is waiting for the answer.
const TIMEOUT_MS = 10_000;

/** The methods that a job could call on this server, by name. */
export async function listMethods(call: GrpcCall): Promise<Method[]> {
  try {
    return await askReflection(call, new Map(), TIMEOUT_MS, 'its service', allMethods);
  } catch (error) {
    throw error instanceof CallError ? new PreconditionError(error.message) : error;
  }
}

async function allMethods(stream: ReflectionStream, server: string): Promise<Method[]> {
  const { services } = await stream.ask('listServices', '*');
  const methods = [];
  for (const service of services.map((name) => name.replace(/^\./, ''))) {
    if (/^grpc\.(reflection|health|channelz)\./.test(service)) continue;
    try {
      methods.push(...callableMethods(await fetchSchema(stream, service, server), service));
    } catch (error) {
      // One service that is badly described need not hide the others.
      if (!(error instanceof InvalidError)) throw error;
    }
  }
  return methods.sort((a, b) => a.name.localeCompare(b.name));
}

function callableMethods(descriptorSet: Uint8Array, service: string): Method[] {
  const { methods } = createFileRegistry(fromBinary(FileDescriptorSetSchema, descriptorSet)).getService(service)!;
  const fieldsOf = ({ fields }: DescMessage): string[] => fields.map(({ name }) => name);
  return methods.filter(takesOneRequest).map(({ name, input, output }) => ({
    name: `${service}/${name}`,
    requestFields: fieldsOf(input),
    replyFields: fieldsOf(output),
  }));
}
