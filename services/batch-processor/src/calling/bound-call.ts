import { andThen, orElse, type Soon } from '#platform/soon';
import type { Row } from '#rows/block';
import { FreshRequest } from '../auth/fresh-request';
import type { Login } from '../auth/login';
import type { Scope } from '../mapping/scope';
import { redact } from '#job/secrets/secrets';
import type { Answer } from '../targets/answer';
import type { Protocol, Rows } from '../targets/protocol';
import {
  type Call,
  CallError,
  type Collect,
  isRejection,
  type Key,
  OversizedError,
  type PartitionServices,
  type Reply,
  RowError,
} from '../targets/target';
import { andMore, counted, presentable, ROWS_DESCRIBED } from '../targets/wording';
import { NotJson } from './judging/reply-field';
import type { ReplyReader } from './judging/reply-reader';
import type { Page, Paging } from './paging/paging';

/** What all the calls of a target share. */
export interface CallSetup<Request> {
  scope: Scope;
  protocol: Protocol<Request>;
  replies: ReplyReader;
  login: Login | undefined;
  paging: Paging<Request> | undefined;
}

/** A call in any protocol, which keeps its secrets fresh and out of sight. */
export class BoundCall<Request> implements Call {
  private readonly cells: Rows;
  private readonly request: FreshRequest<Request>;

  /** @throws RowError */
  constructor(
    private readonly setup: CallSetup<Request>,
    readonly rows: readonly Row[],
    private readonly page: Page<Request> | undefined = setup.paging?.first(),
  ) {
    const { scope, protocol, login } = setup;
    const cells = (this.cells = rows.map((row) => scope.columns.fit(row.cells)));
    const build = (): Request => (page ? page.turn(protocol.build(cells)) : protocol.build(cells));
    this.request = new FreshRequest(build, scope.secrets, login);
  }

  describe(): string {
    return redact(this.setup.protocol.describe(this.cells.slice(0, ROWS_DESCRIBED))) + andMore(this.rows.length);
  }

  emptyReply(code: string): Reply {
    return this.setup.replies.read(this.cells, { code, reply: undefined });
  }

  renewCredentials(): Promise<boolean> {
    return this.request.renew();
  }

  send(key: Key, handover?: AbortSignal, partition?: PartitionServices, collect?: Collect): Soon<Reply> {
    const sending = partition && { rows: this.rows, partition };
    let answer: Answer | undefined;
    const exchange = (request: Request, token?: string): Soon<Reply> =>
      andThen(this.setup.protocol.send(request, key, handover, token, sending), (answered) =>
        this.read((answer = answered), request, collect),
      );
    return orElse(
      () => this.request.attempt(exchange),
      (error) => {
        throw error instanceof CallError ? this.presented(error, answer) : error;
      },
    );
  }

  private read(answer: Answer, request: Request, collect: Collect | undefined): Soon<Reply> {
    if (answer.stream) return this.readStream(answer, collect!);
    const reply = this.setup.replies.read(this.cells, answer);
    return this.setup.paging ? this.withNextPage(reply, request, answer) : reply;
  }

  /** The error without secrets, and with what it has cost. */
  private presented(error: CallError, answer = error.answer): CallError {
    const { kind, code, retryAfterMs, mayBePartlyDone } = error;
    return Object.assign(new CallError(kind, code, this.wordsFor(error), retryAfterMs), {
      cost: error.cost ?? (answer && this.setup.replies.costOf(answer)),
      cutsListShort: error.cutsListShort ?? this.page?.isPromised,
      mayBePartlyDone,
    });
  }

  /** Each message is read as a reply, and one that is a failure rejects the row. */
  private async readStream({ code, stream }: Answer, collect: Collect): Promise<Reply> {
    const { replies, scope } = this.setup;
    let [messages, first] = [0, ''];
    const whole: Reply = {
      outputs: [[]],
      masked: false,
      describe: () => (messages > 1 ? `${first}, the first of ${counted(messages, 'message')}` : first || code),
    };
    try {
      for await (const answer of stream!) {
        const { outputs, cost, masked, tooManyKeys, ...reply } = replies.read(this.cells, answer, { isStreamed: true });
        if (messages++ === 0) first = reply.describe();
        if (cost !== undefined) whole.cost = (whole.cost ?? 0) + cost;
        whole.masked ||= masked;
        whole.tooManyKeys = tooManyKeys;
        if (isRejection(outputs[0]!)) return { ...whole, outputs };
        await collect(outputs[0]!);
      }
    } catch (error) {
      if (!(error instanceof CallError) || messages === 0) throw error;
      const never = scope.job.atMostOnce && { retryAfterMs: 'never' };
      throw Object.assign(error, { cost: whole.cost, cutsListShort: true }, never);
    }
    return whole;
  }

  private withNextPage(reply: Reply, request: Request, answer: Answer): Reply {
    if (reply.outputs.every(isRejection)) return reply;
    try {
      const page = this.setup.paging!.after(this.page!, request, answer);
      return page ? { ...reply, nextPage: { id: page.id, call: new BoundCall(this.setup, this.rows, page) } } : reply;
    } catch (error) {
      if (!(error instanceof RowError || error instanceof NotJson)) throw error;
      return { ...reply, outputs: [{ by: 'service', message: this.wordsFor(error) }] };
    }
  }

  private wordsFor(error: Error): string {
    const { length } = this.rows;
    const isTooLarge = error instanceof OversizedError && length > 1;
    const advice = isTooLarge ? ` (${length} rows are too many for one call: lower batch.size)` : '';
    return presentable(this.setup.scope.secrets.echoes.text(error.message)) + advice;
  }
}
