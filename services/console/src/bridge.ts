import { descriptorRegistry } from '#platform/descriptors';
import { NotFoundError } from '#platform/errors';
import type { Exchange } from './exchange';
import { encodeJson, readBody } from './requests';
import { sendJson, sendStream } from './responses';
import { SERVICES } from './services';

const MAX_KILOBYTES = 4096;

interface Method {
  name: string;
  requestType: { decode(bytes: Uint8Array): unknown };
  requestStream: boolean;
}

type Invoke = (request: unknown, options: { signal: AbortSignal }) => Promise<unknown> | AsyncIterable<unknown>;

const ROUTES = new Map<string, { service: (typeof SERVICES)[keyof typeof SERVICES]; key: string; method: Method }>();
for (const [name, service] of Object.entries(SERVICES)) {
  for (const [key, method] of Object.entries<Method>(service.definition.methods)) {
    if (!method.requestStream) ROUTES.set(`/api/${name}/${key}`, { service, key, method });
  }
}

/**
 * Makes the call that a path such as /api/scheduler/getRun names. The answer is the SDK's value as JSON, so the
 * generated types describe it. A stream has one on each line.
 */
export async function bridge(path: string, { request, response, reach, signal }: Exchange): Promise<void> {
  const route = ROUTES.get(path);
  if (!route) throw new NotFoundError(`There is no ${path}.`);
  const { service, key, method } = route;

  const { methods } = descriptorRegistry().getService(service.definition.fullName)!;
  const { typeName } = methods.find(({ name }) => name === method.name)!.input;
  const message = method.requestType.decode(encodeJson(typeName, await readBody(request, MAX_KILOBYTES)));

  const client = reach(service.host).service(service.definition) as Record<string, Invoke>;
  const answer = client[key]!(message, { signal });
  if (Symbol.asyncIterator in answer)
    await sendStream(response, { 'content-type': 'application/jsonl' }, lines(answer), signal);
  else sendJson(response, await answer);
}

async function* lines(messages: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const message of messages) yield `${JSON.stringify(message)}\n`;
}
