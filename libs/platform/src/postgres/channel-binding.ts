import type { Connection } from 'pg';

const BOUND_MECHANISM = 'SCRAM-SHA-256-PLUS';
const REFUSAL = 'channel_binding=require needs TLS and a SCRAM password, and the server offered another way in';

/**
 * pg uses channel binding where it can, but cannot insist on it. This cuts the connection before a password is sent in
 * any other way, and returns a check that throws if the server let us in without proving itself.
 */
export function requireChannelBinding(connection: Connection): () => void {
  let proven = false;
  const refuse = (): void => void connection.stream.destroy(new Error(REFUSAL));
  connection
    .on('authenticationCleartextPassword', refuse)
    .on('authenticationMD5Password', refuse)
    .on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      if (!mechanisms.includes(BOUND_MECHANISM) || !('encrypted' in connection.stream)) refuse();
    })
    .on('authenticationSASLFinal', () => (proven = true));
  return () => {
    if (!proven) throw new Error(REFUSAL);
  };
}
