import { Variable, type Job } from '#contracts/job';
import { fileVariables } from '#job/templates/file-variables';
import type { FiringRecord } from './records';

/** What a firing tells its run. Before the first success it is 1970, so that "since then" means everything. */
export function firingVariables(
  firing: Pick<FiringRecord, 'scheduledAt' | 'lastSuccessAt' | 'path'> & Partial<FiringRecord>,
  folder?: string,
): Job['variables'] {
  const { scheduledAt, lastSuccessAt, path, fileWrittenAt, fileCreatedAt } = firing;
  const times = { mtime: new Date(fileWrittenAt ?? scheduledAt), birthtime: new Date(fileCreatedAt ?? scheduledAt) };
  const time = (ms: number) =>
    Variable.create({ type: 'DATE_TIME', value: new Date(ms).toISOString().replace('.000Z', 'Z') });
  const aboutFile = folder === undefined ? [] : [...fileVariables(path, times, folder)];
  return {
    scheduledTime: time(scheduledAt),
    lastSuccessTime: time(lastSuccessAt ?? 0),
    ...Object.fromEntries(aboutFile.map(([name, value]) => [name, Variable.create({ type: 'STRING', value })])),
  };
}

/** Those of a firing that is made up in order to check a definition. */
export function exampleVariables(scheduledAt: number, folder?: string): Job['variables'] {
  return firingVariables({ scheduledAt, lastSuccessAt: null, path: `${folder}/example.csv` }, folder);
}
