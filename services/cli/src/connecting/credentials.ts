import type { ConnectOptions } from '#sdk';
import { readText } from '#platform/files/read-text';
import { say } from '../display/terminal';
import { isYes } from '../flags';

/** How to reach a server, from the environment: flags would show in the list of processes. */
export function connectOptions(env = process.env): ConnectOptions {
  const ca = env.ROWCALL_TLS_CA ? readText(env.ROWCALL_TLS_CA) : undefined;
  const { TRACEPARENT: traceparent, TRACESTATE: tracestate } = env;
  return {
    token: env.ROWCALL_TOKEN,
    user: env.ROWCALL_USER,
    password: env.ROWCALL_PASSWORD,
    tls: ca || isYes(env.ROWCALL_TLS) ? { ca } : undefined,
    onOutage: ({ message }) => say(`${message} Trying again for up to a minute.`),
    metadata: () => ({ ...(traceparent && { traceparent }), ...(tracestate && { tracestate }) }),
  };
}
