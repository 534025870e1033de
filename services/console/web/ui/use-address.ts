import { useSearchParams } from 'wouter';

/** Keeps a page's filters in its address, so that every view can be linked to. */
export function useAddress<Key extends string>() {
  const [params, setParams] = useSearchParams();
  return {
    get: (key: Key): string => params.get(key) ?? '',
    set(changes: Partial<Record<Key, string>>, { replace = false } = {}): void {
      const merged = Object.entries({ ...Object.fromEntries(params), ...changes });
      setParams(new URLSearchParams(merged.filter((entry): entry is [string, string] => Boolean(entry[1]))), {
        replace,
      });
    },
  };
}
