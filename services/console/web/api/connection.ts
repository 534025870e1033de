import { useSyncExternalStore } from 'react';

interface Connection {
  /** When the server last carried out a request. */
  answeredAt: number;
  /** It has refused this tab's credentials. */
  isRefused: boolean;
}

let connection: Connection = { answeredAt: 0, isRefused: false };
const listeners = new Set<() => void>();

export function noteConnection(changes: Partial<Connection>): void {
  connection = { ...connection, ...changes };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** What all the requests of this tab have shown of the server. */
export function useConnection<T>(select: (connection: Connection) => T): T {
  return useSyncExternalStore(subscribe, () => select(connection));
}
