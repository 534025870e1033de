import type { HttpCall, Job } from '#contracts/job';

/** The job keys that only some processors have a use for. */
export type Feature = 'batch' | 'reply' | 'cost' | 'atMostOnce' | 'auth' | 'routes';

/** The settings that are sent to a service, and so may hold credentials. They go by the names that HTTP gives them. */
export type Sent = Partial<Pick<HttpCall, 'url' | 'proxy' | 'headers' | 'query' | 'body' | 'graphql' | 'tls'>>;

/** Finds the files that a job names. Both throw InvalidError for a file that the job may not use. */
export interface Files {
  locate(path: string): string;
  readText(path: string): string | Promise<string>;
}

/** A job, seen as its kind of processor. This base is the job with none, whose rows are copied through. */
export class Kind {
  /** Only a call has side effects, so any other work can be done again. A script's rows depend on those before them. */
  readonly work: 'call' | 'script' | 'copy' = 'copy';
  readonly features: readonly Feature[] = [];
  /** Whether each call is a run of its own, which the same call finds again and does not repeat. */
  readonly startsRuns: boolean = false;
  /** Whether a call does several things, so that even one that was refused may have taken some effect. */
  readonly callsHaveSteps: boolean = false;
  /** Whether a call is that of a function, which may return without waiting for anything. */
  readonly callsAreLocal: boolean = false;
  /** Whether its code stays in files where the batch-processor is, which must be asked if it may run them. */
  readonly runsServerFiles: boolean = false;
  /** Whether a reply's empty text cannot be told from a field that is unset. */
  readonly emptyIsUnset: boolean = false;
  /** The job key that holds `sent().headers`. */
  readonly headersKey: string = '';

  constructor(protected readonly job: Job) {}

  /** @throws InvalidError for a setting that no input or service could make right. */
  withDefaults(): Job {
    return this.job;
  }

  /** The settings that decide its results, by job key. A run does not go on unasked once one of them has changed. */
  identity(): Record<string, unknown> {
    return {};
  }

  sent(): Sent {
    return {};
  }

  withSent(_sent: Sent): Job {
    return this.job;
  }

  /** Replaces the paths that stay in the job, apart from those of certificates. */
  withPaths(_replace: (path: string) => string): Job {
    return this.job;
  }

  /** Reads the processor's code into the job, so that no later edit can reach a run. */
  async withCode(_files: Files): Promise<Job> {
    return this.job;
  }

  /** Replaces the description of the service, once `withSchema` has read it or the service has given it. */
  withDescriptors(_replace: (own?: Buffer) => Buffer | undefined): Job {
    return this.job;
  }

  /** Reads the description of the service into the job. It is large, so it is not stored with a run. */
  async withSchema(_files: Files): Promise<Job> {
    return this.job;
  }
}
