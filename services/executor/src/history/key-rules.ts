import { isDeepStrictEqual } from 'node:util';
import type { Binding } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { whatIsCalled } from '#job/jobs/changes';
import { namesCredential, presentable } from '#job/jobs/credentials';
import { kindOf } from '#job/kinds/kinds';
import type { RowMarks } from '../executions/row-marks';

/**
 * Whether the keys of a job's calls can be renewed and pinned. A workflow's key names the run of its row, which goes on
 * from where it failed, and which a corrected row starts anew.
 */
export function managesKeys(job: Job): boolean {
  return !kindOf(job).startsRuns;
}

/** A service may answer a key that it has refused with that refusal. But where there is any doubt, the key stays. */
export function wasOnlyRefused(marks: RowMarks, row: number): boolean {
  return marks.has('REFUSED', row) && !marks.has('UNCERTAIN', row) && !marks.has('UNRECORDED', row);
}

interface BoundJob {
  job: Job;
  binding: Binding;
}

/** Whether the same row would make another request, apart from its credentials. */
export function hasRequestChanged(before: BoundJob, now: BoundJob): boolean {
  return !isDeepStrictEqual(requestOf(before), requestOf(now));
}

function requestOf({ job, binding }: BoundJob): unknown {
  const shown = presentable(job);
  const settings = Object.entries(whatIsCalled(shown)).filter(([key]) => !/^(output|reply)\b/.test(key));
  const headers = Object.entries(kindOf(shown).sent().headers ?? {}).filter(
    ([name, value]) => !namesCredential(name) && !value.includes('{secret:'),
  );
  return [settings, Object.fromEntries(headers), binding.mapping.map(({ field }) => field)];
}
