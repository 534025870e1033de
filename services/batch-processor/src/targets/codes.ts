import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';

/** The error codes that a protocol's calls can end with. */
export interface Codes {
  /** Those that are the service's answer, which a job may accept. */
  isAnswer(code: string): boolean;
  /** Those that stand for no answer at all, which a job can only retry. */
  silences: readonly string[];
  /** The valid ones, in words. */
  hint: string;
}

/** A misspelled code would never match, and the job would quietly not do what it says. */
export function checkCodes(job: Job, codes: Codes): void {
  for (const code of job.accept) {
    if (!codes.isAnswer(code)) throw new InvalidError(`accept: "${code}" is not ${codes.hint}.`);
  }
  for (const code of job.retry?.on ?? []) {
    if (codes.isAnswer(code) || codes.silences.includes(code)) continue;
    throw new InvalidError(`retry.on: "${code}" is not ${[codes.hint, ...codes.silences].join(', or ')}.`);
  }
}
