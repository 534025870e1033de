import { format } from 'node:util';
import type { Place } from '#rows/block';
import type { JobContext } from '../../../../../handler';
import type { Scope } from '../../mapping/scope';
import type { Source } from '../../mapping/source';
import { redact } from '#job/secrets/secrets';
import type { Sending } from '../../targets/target';
import { variablesOf } from '../script/job-values';

/** What a handler is told of its job. */
export class JobValues {
  readonly variables: JobContext['variables'];
  private readonly sources: [string, Source][];

  constructor(private readonly scope: Scope) {
    this.variables = Object.freeze(variablesOf(scope.job));
    this.sources = Object.keys(scope.job.parameters).map((name) => [name, scope.parameter(name)]);
  }

  /** Made afresh, because a secret in one may have been rotated. */
  get parameters(): JobContext['parameters'] {
    return Object.fromEntries(this.sources.map(([name, source]) => [name, source.text([])]));
  }

  secret(name: string): string {
    return this.scope.secrets.get(name);
  }

  log(sending: Sending, row: Place | undefined, values: unknown[]): void {
    sending.partition.log(row, () => redact(format(...values)));
  }

  /** For `setup` and `teardown`. */
  context(sending: Sending): JobContext {
    return {
      parameters: this.parameters,
      variables: this.variables,
      secret: (name) => this.secret(name),
      log: (...values) => this.log(sending, undefined, values),
    };
  }
}
