import type { Job } from '#contracts/job';
import type { Node } from '#contracts/workflow';
import { useRead } from '../api/queries';
import type { Received } from '../api/types';
import { destinationOf } from '../batches/links';

/** The database that a trigger's jobs load. Empty if there is none, or more than one. */
export function useLoadedDatabase(trigger: string): string {
  const name = trigger.replace(/\/\d+$/, '');
  const { job, workflow } = useRead('definitions', 'getDefinition', { name }).data?.definition ?? {};
  const jobs = job ? [job] : jobsIn(workflow?.nodes ?? []);
  const [database = '', other] = new Set(jobs.flatMap((each) => destinationOf(each).database || []));
  return other ? '' : database;
}

function jobsIn(nodes: Received<Node>[]): Received<Job>[] {
  return nodes.flatMap(({ job, nodes: inner }) => job ?? jobsIn(inner));
}
