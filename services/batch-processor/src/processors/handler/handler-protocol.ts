import type { FieldSource } from '#contracts/run';
import { millis } from '#platform/durations';
import { andThen, orElse, type Soon } from '#platform/soon';
import type { Row } from '#rows/block';
import type { Context, JobContext } from '../../../../../handler';
import { guessFailure } from '../../calling/judging/failure-guess';
import type { Scope } from '../../mapping/scope';
import { checkCodes } from '../../targets/codes';
import type { Answer } from '../../targets/answer';
import { isIdempotent, type Protocol, type ReplyFormat, type Rows } from '../../targets/protocol';
import { CallError, type Sending, type Key } from '../../targets/target';
import { Attempt, type Enter, type Progress } from './attempt';
import { JobValues } from './job-values';
import { answerOf, isGenerator } from './replies';
import { RowObjects } from './row-objects';
import { CALL_CODES, errorOfAttempt, leavesDoubt } from './thrown-errors';

/** The user's function, and what must be done before it is called. */
export interface Callee {
  handle(rows: unknown, ctx: Context): unknown;
  enter: Enter;
  /** Does its work once, however often it is called. Returns what went wrong, or "". */
  setUp(ctx: JobContext): Promise<string>;
}

interface Request {
  cells: Rows;
  /** Handed to the first attempt. The handler may change them, so each later attempt gets its own. */
  objects: object[] | undefined;
}

/** Each call is a call of the user's function. */
export class HandlerProtocol implements Protocol<Request> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly idempotent: boolean;
  readonly replies: ReplyFormat;
  private readonly rows: RowObjects;
  private readonly values: JobValues;
  private readonly timeoutMs: number;
  /** By the rows of a call, for those that have failed an attempt. */
  private readonly progress = new WeakMap<readonly Row[], Progress>();
  private readonly mayRepeat = (error: unknown): boolean => this.idempotent || !leavesDoubt(error, this.scope.job);
  private isSetUp = false;

  /** With no `callee`, it can only check a job. */
  constructor(
    private readonly scope: Scope,
    private readonly callee?: Callee,
  ) {
    const { job, columns } = scope;
    checkCodes(job, CALL_CODES);
    this.rows = new RowObjects(scope);
    this.values = new JobValues(scope);
    this.timeoutMs = millis(job.timeout);
    this.idempotent = isIdempotent(job, false);
    this.mapping = columns.all.map((column) => ({ field: column.name, source: scope.column(column).description }));
    this.warnings = Object.keys(job.mapping).length > 0 ? ['mapping has no effect on a handler.'] : [];
    // A handler that returns its row says nothing about itself by a column that is called "error".
    const isOwn = ([name]: [string, unknown]): boolean => !columns.named(name);
    this.replies = {
      fields: undefined,
      keepsOrder: true,
      resolve: (path) => path,
      guessedFailure: ({ fields }) =>
        guessFailure(fields) && guessFailure(Object.fromEntries(Object.entries(fields).filter(isOwn))),
    };
  }

  build(cells: Rows): Request {
    return { cells, objects: cells.map((row) => this.rows.of(row)) };
  }

  describe(cells: Rows): string {
    const rows = cells.map((row) => this.rows.shown(row)).join();
    return `handler(${this.scope.job.batch ? `[${rows}]` : rows})`;
  }

  send(request: Request, key: Key, _handover?: AbortSignal, _token?: string, sending?: Sending): Soon<Answer> {
    if (this.isSetUp) return this.call(request, key, sending!);
    return this.setUp(sending!).then(() => this.call(request, key, sending!));
  }

  async close(): Promise<void> {}

  private call(request: Request, key: Key, sending: Sending): Soon<Answer> {
    const { job } = this.scope;
    const { rows } = sending;
    const callee = this.callee!;
    const objects = request.objects ?? this.build(request.cells).objects!;
    request.objects = undefined;

    const progress = this.progress.get(rows) ?? { attempts: 0, mayRepeat: this.mayRepeat };
    const attempt = new Attempt(this.values, sending, key, progress, this.timeoutMs, callee.enter);
    const failure = (thrown: unknown): CallError => {
      this.progress.set(rows, progress);
      return Object.assign(errorOfAttempt(thrown, attempt, job, this.idempotent), { mayBePartlyDone: true });
    };
    const handle = (ctx: Context): unknown => callee.handle(job.batch ? objects : objects[0], ctx);
    return orElse(
      () => andThen(attempt.run(handle), (returned) => this.answerTo(returned, attempt, failure)),
      (thrown) => {
        throw failure(thrown);
      },
    );
  }

  private answerTo(returned: unknown, attempt: Attempt, failure: (thrown: unknown) => CallError): Answer {
    const { batch, reply } = this.scope.job;
    // With `reply.each`, an array is one reply that holds the list.
    const isList = Array.isArray(returned) && !reply?.each;
    if (batch || !(isList || isGenerator(returned))) return answerOf(returned, batch !== undefined);
    const replies = isGenerator(returned) ? attempt.runThrough(returned) : (returned as unknown[]);
    return { code: 'OK', reply: undefined, stream: answersOf(replies, failure) };
  }

  private async setUp(sending: Sending): Promise<void> {
    const problem = await this.callee!.setUp(this.values.context(sending));
    if (problem) throw new CallError('misconfigured', 'HANDLER_ERROR', problem);
    this.isSetUp = true;
  }
}

async function* answersOf(
  replies: AsyncIterable<unknown> | unknown[],
  failure: (thrown: unknown) => CallError,
): AsyncGenerator<Answer> {
  try {
    for await (const reply of replies) yield answerOf(reply, false);
  } catch (thrown) {
    throw failure(thrown);
  }
}
