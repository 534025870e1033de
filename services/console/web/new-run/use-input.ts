import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { ApiError, call, upload as send } from '../api/client';
import type { DraftStore } from './draft';
import type { JobText, Path } from './job-text';

let choices = 0;
const choiceOf = new WeakMap<File, number>();

/** A path is a template, in which a brace and the one that closes it are written twice. */
function literal(path: string): string {
  return path.replaceAll(/\{([^{}]*)(\}?)/g, '{{$1$2$2');
}

/** Makes this the only source of the rows of the input at `path`. */
export function withSource(job: JobText, path: Path, source: 'file' | 'dataset', value: string): JobText {
  return ['file', 'moreFiles', 'text', 'dataset', 'query', 'database', 'queryParameters']
    .filter((key) => key !== source)
    .reduce((text, key) => text.with([...path, key], undefined), job.with([...path, source], value));
}

const stem = (name = '') => name.replace(/\..*/, '');

/**
 * The file that was chosen in the browser, for as long as `input.file` names it. It is uploaded again whenever the
 * settings that it is read with change, so its dataset is always what the job file says.
 */
export function useInput(store: DraftStore, settings: string | undefined) {
  const { draft, job, file } = store;
  const isNamed = draft.upload && (!job.isEditable || job.string(['input', 'file']) === literal(draft.upload.name));
  const upload = isNamed ? draft.upload : undefined;
  const dataset = upload?.settings === settings ? upload?.dataset : undefined;
  const isDue = upload !== undefined && settings !== undefined && !dataset;

  const sending = useQuery({
    queryKey: ['upload', file && choiceOf.get(file), settings],
    queryFn: ({ signal }) => send(file!, JSON.parse(settings!), { signal }),
    enabled: isDue && file !== undefined,
    staleTime: 'static',
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  useEffect(() => {
    if (sending.data && file) store.update({ upload: { name: file.name, dataset: sending.data.id, settings } });
  }, [sending.data]);

  const seen = useQuery({
    queryKey: ['inspect', dataset],
    queryFn: ({ signal }) => call('datasets', 'inspect', { dataset }, { signal }),
    enabled: dataset !== undefined,
    staleTime: 'static',
  });

  function choose(chosen: File): void {
    choiceOf.set((store.file = chosen), ++choices);
    let next = withSource(store.job, ['input'], 'file', literal(chosen.name));
    if (['', stem(draft.upload?.name)].includes(next.string(['name'])))
      next = next.with(['name'], stem(chosen.name) || undefined);
    store.update({ text: next.text, upload: { name: chosen.name } });
  }

  const lost = isDue && !file && new Error(`Choose ${upload.name} again, to read it with these settings.`);
  const isGone = seen.error instanceof ApiError && seen.error.status === 404;
  const dropped = isGone && new Error(`The server no longer has ${upload?.name}. Choose it again.`);
  return {
    name: upload?.name,
    seen: seen.data,
    isPending: sending.isLoading || seen.isLoading,
    error: lost || dropped || (isDue && sending.error) || seen.error,
    choose,
  };
}

export type ChosenInput = ReturnType<typeof useInput>;
