import type { Row } from '#rows/block';
import { loginOf } from '../auth/login';
import { passedColumnsCheck } from '../mapping/passed-columns';
import type { Scope } from '../mapping/scope';
import type { Protocol } from '../targets/protocol';
import { type Call, type Prepared, RowError, type Shape, type Target } from '../targets/target';
import { BoundCall, type CallSetup } from './bound-call';
import type { ReplyReader } from './judging/reply-reader';
import { Paging } from './paging/paging';

/** Makes calls of rows in any protocol, and sets aside those that cannot be sent. */
export class BoundTarget<Request> implements Target {
  readonly shape: Shape;
  readonly idempotent: boolean;
  readonly rowsChooseHost: boolean;
  private readonly setup: CallSetup<Request>;
  private readonly checkPassed: (cells: Row['cells']) => void;

  constructor(scope: Scope, protocol: Protocol<Request>, replies: ReplyReader) {
    this.idempotent = protocol.idempotent ?? false;
    this.rowsChooseHost = protocol.rowsChooseHost ?? false;
    const paging = Paging.of(scope, protocol, replies.list);
    this.setup = { scope, protocol, replies, paging, login: loginOf(scope.job, scope) };
    const { cells: _, ...fields } = replies.output;
    const { mapping, warnings } = protocol;
    this.checkPassed = passedColumnsCheck(scope, fields.outputColumns);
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
    return { call: fit.length > 0 ? new BoundCall(this.setup, fit) : undefined, unfit };
  }

  close(): Promise<void> {
    return this.setup.protocol.close();
  }

  private tryCall(rows: readonly Row[]): Call | RowError {
    try {
      const call = new BoundCall(this.setup, rows);
      for (const { cells } of rows) this.checkPassed(cells);
      return call;
    } catch (error) {
      if (error instanceof RowError) return error;
      throw error;
    }
  }
}
