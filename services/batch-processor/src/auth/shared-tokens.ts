import { MessageChannel, type MessagePort, workerData } from 'node:worker_threads';
import { messageOf } from '#platform/errors';
import { CallError } from '../targets/target';
import type { OauthClient, Token, TokenSource } from './token';

/** What a worker thread sends on its `tokens` port. The answer comes on `replyTo`. */
interface Question {
  client: OauthClient;
  refused: string | undefined;
  replyTo: MessagePort;
}

type Answer = { token: Token } | { error: Pick<CallError, 'kind' | 'code' | 'message' | 'retryAfterMs'> };

let source: TokenSource | undefined;

/** The tokens of this process. The main thread keeps them, and worker threads ask it. */
export function sharedTokens(): TokenSource {
  const port = (workerData as { tokens?: MessagePort } | null)?.tokens;
  if (port) return (source ??= { get: (client, refused) => ask(port, client, refused) });
  // Only a job that signs in pays for loading an HTTP client here.
  const { TokenStore } = require('./token-store') as typeof import('./token-store');
  return (source ??= new TokenStore());
}

/** A port to hand to a worker thread as `workerData.tokens`. */
export function openTokenPort(): MessagePort {
  const { port1, port2 } = new MessageChannel();
  port1.on('message', (question: Question) => void answer(question)).unref();
  return port2;
}

async function answer({ client, refused, replyTo }: Question): Promise<void> {
  try {
    replyTo.postMessage({ token: await sharedTokens().get(client, refused) } satisfies Answer);
  } catch (cause) {
    const { kind, code, message, retryAfterMs } =
      cause instanceof CallError ? cause : new CallError('misconfigured', 'UNAUTHENTICATED', messageOf(cause));
    replyTo.postMessage({ error: { kind, code, message, retryAfterMs } } satisfies Answer);
  }
}

async function ask(port: MessagePort, client: OauthClient, refused: string | undefined): Promise<Token> {
  const { port1: replies, port2: replyTo } = new MessageChannel();
  port.postMessage({ client, refused, replyTo } satisfies Question, [replyTo]);
  const reply = await new Promise<Answer>((resolve) => replies.once('message', resolve));
  replies.close();
  if ('token' in reply) return reply.token;
  const { kind, code, message, retryAfterMs } = reply.error;
  throw new CallError(kind, code, message, retryAfterMs);
}
