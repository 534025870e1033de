import { invalid } from './errors';
import { Job } from './generated/rowcall/v1/job';
import { Workflow } from './generated/rowcall/v1/workflow';

/** A job with the keys of a job file, any of which may be left out. Durations are `{ seconds: 30 }`. */
export type JobSpec = Parameters<typeof Job.fromPartial>[0];

/** Likewise, with the keys of a workflow file. */
export type WorkflowSpec = Parameters<typeof Workflow.fromPartial>[0] & { nodes: unknown[] };

export function toWorkflow(spec: WorkflowSpec): Workflow {
  return checked(spec, Workflow.fromPartial(spec), Workflow);
}

export function toJob(spec: JobSpec): Job {
  return checked(spec, Job.fromPartial(spec), Job);
}

/** @throws BatchProcessorError for anything that the message has no place for, which would be dropped in silence. */
function checked<Message>(spec: unknown, message: Message, codec: { encode(message: Message): unknown }): Message {
  checkKept(spec, message, '');
  try {
    // Only encoding finds a value that does not fit its key, and a call would report that as an internal error.
    codec.encode(message);
    return message;
  } catch (error) {
    throw invalid(`A value does not fit its key: ${(error as Error).message}.`, { cause: error });
  }
}

function checkKept(given: unknown, kept: unknown, path: string): void {
  if (given === undefined || given === null || given instanceof Uint8Array) return;
  if (typeof kept === 'object' && typeof given !== 'object') {
    throw invalid(`${path} must be an object such as ${JSON.stringify(kept)}.`);
  }
  if (typeof given !== 'object' || typeof kept !== 'object' || kept === null) return;
  // As in a job file, this one null has a meaning: it turns batches off.
  if ('eddFile' in given && given.eddFile === null && 'eddFile' in kept) kept.eddFile = '';
  for (const [key, value] of Object.entries(given)) {
    const here = path ? `${path}.${key}` : key;
    if (value !== undefined && !(key in kept)) {
      const known = Object.keys(kept).join(', ');
      throw invalid(`${here} is not a job key. The keys there are: ${known}.`);
    }
    checkKept(value, (kept as Record<string, unknown>)[key], here);
  }
}
