import type { Job } from '#contracts/job';

/** Whether a job's rows reach anything outside rowcall before they are delivered. A script can reach nothing. */
export function callsSomething({ grpc, http, workflow }: Job): boolean {
  return Boolean(grpc ?? http ?? workflow);
}
