import { stringify } from 'lossless-json';
import { messageOf } from '#platform/errors';
import type { Row } from '#platform/rows/block';
import { type OutputPlan, planOutput } from '../mapping/output';
import type { Scope } from '../mapping/scope';
import { redact } from '../secrets/secrets';
import type { Answer, Protocol, Rows } from './protocol';
import {
  type Call,
  CallError,
  OversizedError,
  type Prepared,
  type Reply,
  RowError,
  type Shape,
  type Target,
} from './target';

const MAX_ERROR_LENGTH = 1000;
const ROWS_DESCRIBED = 3;

/** What every protocol shares: unfit rows, matching results to rows, and keeping secrets fresh and out of sight. */
export class BoundTarget<Request> implements Target {
  readonly shape: Shape;
  readonly idempotent: boolean;
  private readonly output: OutputPlan;

  constructor(
    private readonly scope: Scope,
    private readonly protocol: Protocol<Request>,
  ) {
    this.idempotent = protocol.idempotent ?? false;
    this.output = planOutput(scope, protocol.replies);
    const { cells: _, ...fields } = this.output;
    const { mapping, warnings } = protocol;
    this.shape = { mapping, warnings, ...fields, typedColumns: scope.typedColumns };
  }

  prepare(rows: readonly Row[]): Prepared {
    const whole = this.tryCall(rows);
    if (!(whole instanceof RowError)) return { call: whole, unfit: [] };

    // Trying each row alone is slow, but only a batch with a bad row pays for it.
    const fit: Row[] = [];
    const unfit: Prepared['unfit'] = [];
    for (const row of rows) {
      const alone = rows.length === 1 ? whole : this.tryCall([row]);
      if (alone instanceof RowError) unfit.push({ row, error: alone });
      else fit.push(row);
    }
    return { call: fit.length > 0 ? this.call(fit) : undefined, unfit };
  }

  close(): Promise<void> {
    return this.protocol.close();
  }

  private tryCall(rows: readonly Row[]): Call | RowError {
    try {
      return this.call(rows);
    } catch (error) {
      if (error instanceof RowError) return error;
      throw error;
    }
  }

  private call(rows: readonly Row[]): Call {
    const { protocol } = this;
    const { secrets, columns } = this.scope;
    const cells = rows.map((row) => columns.fit(row.cells));
    let request = protocol.build(cells);
    let builtWith = secrets.version;
    let attempts = 0;

    /** Returns whether the request has changed. */
    const refresh = (reread: boolean): boolean => {
      try {
        if (reread) secrets.reread();
        if (builtWith === secrets.version) return false;
        [request, builtWith] = [protocol.build(cells), secrets.version];
        return true;
      } catch (error) {
        // The rows made a request before, so the fault is in the secret.
        throw new CallError('misconfigured', 'UNAUTHENTICATED', messageOf(error));
      }
    };

    return {
      rows,
      describe: () => redact(protocol.describe(cells.slice(0, ROWS_DESCRIBED))) + andMore(rows.length),
      emptyReply: (code) => this.replyTo(cells, { code, reply: undefined }),
      renewCredentials: async () => refresh(true),
      send: async (idempotencyKey, handover) => {
        try {
          // A secret may have been rotated while a retry waited.
          refresh(attempts++ > 0);
          return this.replyTo(cells, await protocol.send(request, idempotencyKey, handover));
        } catch (error) {
          if (!(error instanceof CallError)) throw error;
          const message = presentable(error.message) + adviceOn(error, rows.length);
          throw new CallError(error.kind, error.code, message, error.retryAfterMs);
        }
      },
    };
  }

  private replyTo(rows: Rows, answer: Answer): Reply {
    const { code, reply } = answer;
    const hasResults = Array.isArray(reply);
    if (hasResults && reply.length !== rows.length) {
      const lengths = `The reply has ${counted(reply.length, 'result')} for ${counted(rows.length, 'row')}`;
      throw new CallError('misconfigured', code, `${lengths}, so they cannot be matched by position.`);
    }
    const { mask } = this.scope.secrets;
    const hitsBefore = mask.hits;
    const outputs = rows.map((cells, at) => this.output.cells(cells, hasResults ? reply[at] : reply, code));
    return { outputs, masked: mask.hits > hitsBefore, describe: () => redact(describeAnswer(answer)) };
  }
}

function describeAnswer({ code, reply }: Answer): string {
  if (Array.isArray(reply)) return `${code} ${stringify(reply.slice(0, ROWS_DESCRIBED))}${andMore(reply.length)}`;
  return reply ? `${code} ${stringify(reply)}` : code;
}

function andMore(rows: number): string {
  return rows > ROWS_DESCRIBED ? ` and ${counted(rows - ROWS_DESCRIBED, 'more row')}` : '';
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

function adviceOn(error: CallError, rows: number): string {
  return error instanceof OversizedError && rows > 1
    ? ` (${rows} rows are too many for one call: lower batch.size)`
    : '';
}

function presentable(message: string): string {
  // Masking comes first: a secret that has been cut short or respaced would no longer be recognised.
  const line = redact(message).replaceAll(/\s+/g, ' ').trim();
  return line.length > MAX_ERROR_LENGTH ? `${line.slice(0, MAX_ERROR_LENGTH)}…` : line;
}
