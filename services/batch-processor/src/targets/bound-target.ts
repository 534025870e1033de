import { stringify } from 'lossless-json';
import { messageOf } from '#platform/errors';
import type { Row } from '#platform/rows/block';
import type { Cell } from '#platform/rows/cell';
import { type OutputPlan, planOutput } from '../mapping/output';
import type { Scope } from '../mapping/scope';
import { redact } from '../secrets/secrets';
import type { Answer, Protocol } from './protocol';
import { type Call, CallError, type Reply, type Shape, type Target } from './target';

const MAX_ERROR_LENGTH = 1000;

/** What every protocol shares: ragged rows, the output's fields, and keeping secrets fresh and out of sight. */
export class BoundTarget<Request> implements Target {
  readonly shape: Shape;
  private readonly output: OutputPlan;

  constructor(
    private readonly scope: Scope,
    private readonly protocol: Protocol<Request>,
  ) {
    this.output = planOutput(scope, protocol.replies);
    const { cells: _, ...fields } = this.output;
    const { mapping, warnings } = protocol;
    this.shape = { mapping, warnings, ...fields, typedColumns: scope.typedColumns };
  }

  prepare(row: Row): Call {
    const { protocol } = this;
    const { secrets, columns } = this.scope;
    const cells = columns.fit(row.cells);
    let request = protocol.build(cells);
    let builtWith = secrets.version;

    const freshRequest = (): Request => {
      try {
        secrets.renew();
        if (builtWith !== secrets.version) [request, builtWith] = [protocol.build(cells), secrets.version];
        return request;
      } catch (error) {
        // The row made a request before, so the fault is in the secret.
        throw new CallError('misconfigured', 'UNAUTHENTICATED', messageOf(error));
      }
    };

    return {
      describe: () => redact(protocol.describe(cells)),
      emptyReply: (code) => this.replyTo(cells, { code, fields: undefined }),
      send: async (idempotencyKey, handover) => {
        try {
          return this.replyTo(cells, await protocol.send(freshRequest(), idempotencyKey, handover));
        } catch (error) {
          if (!(error instanceof CallError)) throw error;
          if (error.kind === 'unauthenticated') secrets.expire();
          throw new CallError(error.kind, error.code, presentable(error.message), error.retryAfterMs);
        }
      },
    };
  }

  close(): Promise<void> {
    return this.protocol.close();
  }

  private replyTo(cells: readonly Cell[], answer: Answer): Reply {
    const { mask } = this.scope.secrets;
    const hitsBefore = mask.hits;
    const output = this.output.cells(cells, answer);
    return {
      cells: output,
      masked: mask.hits > hitsBefore,
      describe: () => redact(answer.fields ? `${answer.code} ${stringify(answer.fields)}` : answer.code),
    };
  }
}

function presentable(message: string): string {
  // Masking comes first: a secret that has been cut short or respaced would no longer be recognised.
  const line = redact(message).replaceAll(/\s+/g, ' ').trim();
  return line.length > MAX_ERROR_LENGTH ? `${line.slice(0, MAX_ERROR_LENGTH)}…` : line;
}
