import { keepPreviousData, queryOptions, useQuery } from '@tanstack/react-query';
import { useRef } from 'react';
import type { Job } from '#contracts/job';
import type { Workflow } from '#contracts/workflow';
import type { ReadJobFile, ReopenedRun } from '../../src/job-file-answers';
import { jobFile } from '../api/client';
import type { Sent } from '../api/types';
import { useSettled } from '../ui/use-settled';

/** What a submission runs. */
export interface Work {
  job?: Sent<Job>;
  workflow?: Sent<Workflow>;
  /** Those that are part of what is run, such as a choice of nodes. */
  options?: ReopenedRun['options'];
}

export function readingOf(text: string) {
  return queryOptions<ReadJobFile & Work>({
    queryKey: ['job file', text],
    queryFn: ({ signal }) => jobFile('read', text, { signal }),
    staleTime: 'static',
    gcTime: 0,
  });
}

/** Has the server read the job file whenever typing pauses. */
export function useReadJob(text: string) {
  const settled = useSettled(text);
  const query = useQuery({
    ...readingOf(settled),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => state.status === 'error' && 2000,
  });
  const lastGood = useRef<ReadJobFile & Work>(undefined);
  if (query.data?.job || query.data?.workflow) lastGood.current = query.data;
  const problems = query.data?.problems ?? [];
  const isCurrent = settled === text && query.isSuccess && !query.isPlaceholderData;
  return {
    problems,
    error: query.error,
    /** Whether `read` is what the text says now, with nothing wrong in it. */
    isReady: isCurrent && problems.length === 0,
    /** The latest text that could be read. */
    read: lastGood.current,
  };
}
