import type { Row } from '#rows/block';
import { FreshRequest } from '../auth/fresh-request';
import { type Login, loginOf } from '../auth/login';
import type { Scope } from '../mapping/scope';
import type { ReplyReader } from './judging/reply-reader';
import { redact } from '../secrets/secrets';
import type { Answer, Protocol } from '../targets/protocol';
import {
  type Call,
  CallError,
  OversizedError,
  type Prepared,
  RowError,
  type Shape,
  type Target,
} from '../targets/target';
import { andMore, presentable, ROWS_DESCRIBED } from '../targets/wording';

/** What every protocol shares: unfit rows, and keeping secrets fresh and out of sight. */
export class BoundTarget<Request> implements Target {
  readonly shape: Shape;
  readonly idempotent: boolean;
  private readonly login: Login | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly protocol: Protocol<Request>,
    private readonly replies: ReplyReader,
  ) {
    this.idempotent = protocol.idempotent ?? false;
    this.login = loginOf(scope.job, scope);
    const { cells: _, ...fields } = replies.output;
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
    const { protocol, replies } = this;
    const { secrets, columns } = this.scope;
    const cells = rows.map((row) => columns.fit(row.cells));
    const request = new FreshRequest(() => protocol.build(cells), secrets, this.login);

    return {
      rows,
      describe: () => redact(protocol.describe(cells.slice(0, ROWS_DESCRIBED))) + andMore(rows.length),
      emptyReply: (code) => replies.read(cells, { code, reply: undefined }),
      renewCredentials: () => request.renew(),
      send: async (idempotencyKey, handover, partition) => {
        const sending = partition && { rows, partition };
        let answer: Answer | undefined;
        try {
          answer = await request.attempt((built, token) =>
            protocol.send(built, idempotencyKey, handover, token, sending),
          );
          return replies.read(cells, answer);
        } catch (error) {
          if (!(error instanceof CallError)) throw error;
          const message = presentable(secrets.echoes.text(error.message)) + adviceOn(error, rows.length);
          answer ??= error.answer;
          const cost = answer && replies.costOf(answer);
          const { kind, code, retryAfterMs, mayBePartlyDone } = error;
          throw Object.assign(new CallError(kind, code, message, retryAfterMs), { cost, mayBePartlyDone });
        }
      },
    };
  }
}

function adviceOn(error: CallError, rows: number): string {
  return error instanceof OversizedError && rows > 1
    ? ` (${rows} rows are too many for one call: lower batch.size)`
    : '';
}
