import { status } from '@grpc/grpc-js';
import type { GrpcCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { escapeTemplate } from '#job/templates/template';
import type { Login } from '../../auth/login';
import { grpcRoute } from './proxy-route';
import { redact } from '#job/secrets/secrets';
import { secureContextFor } from '../../secrets/tls';
import { CallError } from '../../targets/target';
import { addressOf, connectionFailure, openClient, staticMetadata } from './channel';
import { splitMethodName } from './find-method';
import { fetchSchema } from './reflection-schema';
import { inEitherVersion, type ReflectionStream, StreamEnded } from './reflection-stream';

/**
 * Asks the server to describe the service of `call.method`, and returns a FileDescriptorSet with all its imports.
 * @throws InvalidError if the server has no reflection, or no such service.
 * @throws CallError if it cannot be asked.
 */
export async function reflect(
  call: GrpcCall,
  variables: ReadonlyMap<string, string>,
  timeoutMs: number,
  login?: Login,
): Promise<Uint8Array> {
  const { service } = splitMethodName(call.method);
  const ask = (token?: string): Promise<Uint8Array> => {
    const metadata = { ...call.metadata, ...(token && { authorization: escapeTemplate(`Bearer ${token}`) }) };
    return askReflection({ ...call, metadata }, variables, timeoutMs, service, (stream, server) =>
      fetchSchema(stream, service, server),
    );
  };
  return login ? signInIfRefused(login, ask) : ask();
}

/** Many servers describe themselves to anyone, and then a check or a dry run costs no token. */
async function signInIfRefused<T>(login: Login, ask: (token?: string) => Promise<T>): Promise<T> {
  let token: string | undefined;
  // The first token may be one that the process has held since before it was revoked.
  for (let tokensLeft = 2; ; tokensLeft--) {
    try {
      return await ask(token);
    } catch (error) {
      if (tokensLeft === 0 || !(error instanceof CallError) || !mayWantToken(error)) throw error;
    }
    if (token) login.discard(token);
    token = await login.token();
  }
}

/** Servers refuse a stranger with all sorts of codes. Only silence is surely not about credentials. */
function mayWantToken({ code }: CallError): boolean {
  return code !== 'UNAVAILABLE' && code !== 'DEADLINE_EXCEEDED';
}

/** Holds a conversation about `subject` in whichever version of reflection the server speaks. Throws like `reflect`. */
export async function askReflection<T>(
  call: GrpcCall,
  variables: ReadonlyMap<string, string>,
  timeoutMs: number,
  subject: string,
  converse: (stream: ReflectionStream, server: string) => Promise<T>,
): Promise<T> {
  const metadata = staticMetadata(call, variables);
  const address = addressOf(call, variables);
  const server = redact(`The server at ${address}${grpcRoute(address).via}`);
  const deadline = Date.now() + timeoutMs;

  const client = openClient(address, call.tls && secureContextFor(call.tls, 'grpc.tls'));
  try {
    return await inEitherVersion(client, metadata, deadline, (stream) => converse(stream, server));
  } catch (error) {
    if (!(error instanceof StreamEnded)) throw error;
    if (error.code !== status.UNIMPLEMENTED) throw cannotAsk(error, server, call, timeoutMs);
    throw new InvalidError(
      `${server} has no reflection service. Set grpc.proto, or --proto, to the .proto file of ${subject}.`,
    );
  } finally {
    client.close();
  }
}

function cannotAsk({ code, message }: StreamEnded, server: string, call: GrpcCall, timeoutMs: number): CallError {
  const cause = redact(message);
  switch (code) {
    case status.DEADLINE_EXCEEDED:
      return new CallError('timeout', status[code], `${server} did not describe itself within ${timeoutMs / 1000}s.`);
    case status.UNAUTHENTICATED:
    case status.PERMISSION_DENIED:
      return new CallError(
        'unauthenticated',
        status[code],
        `${server} refused to describe itself (${cause}). Check grpc.metadata or auth, or set grpc.proto.`,
      );
    case status.UNAVAILABLE:
      return new CallError('unavailable', status[code], `${server} cannot be reached: ${whyUnreachable(cause, call)}`);
    default:
      return new CallError(
        'unavailable',
        status[code],
        `${server} failed to describe itself (${status[code]}: ${cause}). Setting grpc.proto avoids asking it.`,
      );
  }
}

/** The cause in plain words, with the way out. */
function whyUnreachable(details: string, { tls }: GrpcCall): string {
  // This is all that grpc-js says when it gets no tunnel from a proxy.
  if (details.includes('Last error: undefined')) return 'the proxy is down, or does not connect to it.';
  if (details.includes('ECONNREFUSED')) return 'connection refused. Is it running?';
  if (/Name resolution failed|ENOTFOUND/.test(details)) return 'its host name is unknown.';
  if (/wrong version number|packet length too long/.test(details)) return 'it does not speak TLS. Remove grpc.tls.';

  const cause = connectionFailure(details);
  if (/EHOSTUNREACH|ENETUNREACH|ETIMEDOUT/.test(cause)) return `${cause}.`;
  return `${cause}. ${tls ? 'Check grpc.tls.' : 'If it expects TLS, add grpc.tls.'}`;
}
