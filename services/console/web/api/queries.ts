import { keepPreviousData, QueryCache, QueryClient, useMutation, useQuery } from '@tanstack/react-query';
import { call, isOutage } from './client';
import type { Method, RequestOf, ResponseOf, Service } from './types';

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    // Who we are is asked all the time, so its answer tells that what an outage broke can be read again.
    onSuccess(_, { queryKey }) {
      if (queryKey[0] !== 'users') return;
      const broken = queries
        .getQueryCache()
        .findAll({ type: 'active', predicate: ({ state }) => isOutage(state.error) });
      for (const query of broken) query.fetch().catch(() => {});
    },
  }),
  // A server on this machine is there even when the browser thinks that it is offline.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

interface ReadOptions {
  /** Milliseconds between reads. Streams would use up the six connections that all tabs share. */
  every?: number | false;
  /** Reads again when this changes. */
  version?: unknown;
  enabled?: boolean;
  /** The same request always has the same answer. */
  once?: boolean;
}

/** Reads, and goes on showing the last answer until the next is there. */
export function useRead<S extends Service, M extends Method<S>>(
  service: S,
  method: M,
  request: RequestOf<S, M>,
  { every, version, enabled, once }: ReadOptions = {},
) {
  return useQuery<ResponseOf<S, M>>({
    queryKey: [service, method, request, version],
    queryFn: ({ signal }) => call(service, method, request, { signal }),
    // With no answer to keep, each new attempt would swap the error for the loading state.
    refetchInterval: ({ state }) => state.data !== undefined && every,
    // An answer that has not changed still moves the times on the page.
    notifyOnChangeProps: 'all',
    placeholderData: keepPreviousData,
    enabled,
    staleTime: once ? 'static' : 0,
  });
}

/** Changes something, and stays pending until the page shows the effect. */
export function useChange<Argument = void, Result = unknown>(change: (argument: Argument) => Promise<Result>) {
  return useMutation({ mutationFn: change, onSettled: () => queries.invalidateQueries() });
}

/** With `watch`, it notices a changed role. One watcher is enough for the whole page. */
export function useCaller({ watch = false } = {}) {
  return useQuery({
    queryKey: ['users', 'whoAmI'],
    queryFn: () => call('users', 'whoAmI', {}),
    staleTime: Infinity,
    refetchInterval: watch && 3000,
  });
}
