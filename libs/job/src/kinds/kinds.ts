import type { Job } from '#contracts/job';
import { GrpcKind } from './grpc';
import { HandlerKind } from './handler';
import { HttpKind } from './http';
import { type Feature, Kind, type Sent } from './kind';
import { ScriptKind } from './script';
import { WorkflowKind } from './workflow';

/** Every kind of processor, by its key in a job. */
const KINDS = { grpc: GrpcKind, http: HttpKind, handler: HandlerKind, script: ScriptKind, workflow: WorkflowKind };

export type KindName = keyof typeof KINDS;
export const KIND_NAMES = Object.keys(KINDS) as KindName[];

export function kindNameOf(job: Job): KindName | undefined {
  return KIND_NAMES.find((name) => job[name]);
}

export function kindOf(job: Job): Kind {
  const name = kindNameOf(job);
  return name ? kindNamed(name, job) : new Kind(job);
}

/** Whether a job's rows reach anything outside rowcall before they are delivered. */
export function hasSideEffects(job: Job): boolean {
  return kindOf(job).work === 'call';
}

/** Whether the rows that a job puts out are those that it reads. */
export function isCopy(job: Job): boolean {
  return kindOf(job).work === 'copy';
}

/** Whether a row's result depends on the rows before it. Such a job works in segments, and runs again to redrive. */
export function keepsState(job: Job): boolean {
  return kindOf(job).work === 'script';
}

/** Whether a job sends rows down routes, whose fields are known only once it has run. */
export function hasRoutes(job: Job): boolean {
  return kindOf(job).features.includes('routes');
}

export function kindsWith(feature: Feature, job: Job): KindName[] {
  return KIND_NAMES.filter((name) => kindNamed(name, job).features.includes(feature));
}

/** Edits what the job sends. A job that has not been checked may have several processors, and each is edited. */
export function editSent(job: Job, edit: (sent: Sent) => Sent): Job {
  return KIND_NAMES.filter((name) => job[name]).reduce((edited, name) => {
    const kind = kindNamed(name, edited);
    return kind.withSent(edit(kind.sent()));
  }, job);
}

function kindNamed(name: KindName, job: Job): Kind {
  return new KINDS[name](job);
}
