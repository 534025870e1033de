import { MAX_COLUMNS } from '#rows/column-limit';
import { exactJson } from '#rows/exact-json';
import { retryAfterMs } from '../../network/throttling';
import { type OutputPlan, planOutput } from './output';
import type { Scope } from '../../mapping/scope';
import { redact } from '#job/secrets/secrets';
import type { Answer } from '../../targets/answer';
import type { Protocol, ReplyFormat, Rows, Share } from '../../targets/protocol';
import { CallError, isRejection, type OutputRows, type Rejection, type Reply } from '../../targets/target';
import { andMore, counted, presentable, ROWS_DESCRIBED } from '../../targets/wording';
import { CostReader } from './cost-reader';
import { placesById, type SentId, sentIds } from './echoed-ids';
import { itemKeyCheck } from './item-keys';
import { ItemList } from './item-list';
import { Judge } from './judge';
import { isOutOfOrder, itemsHaveIndex, placesByIndex } from './pairing';
import { NotJson } from './reply-field';

const UNPAIRED =
  'The results cannot be matched to rows: the "index" or id of some differs from their position, and others have none. ' +
  'Set batch.size to 1, and go on with --continue.';

/** Makes of each answer, for every row of its call, the row's output or the reason to reject it. */
export class ReplyReader {
  readonly output: OutputPlan;
  readonly list: ItemList | undefined;
  private readonly costs: CostReader | undefined;
  private readonly checkKey: ReturnType<typeof itemKeyCheck>;
  /** Of the replies so far, where each becomes a column. The executor counts those of the whole run, but only at its end. */
  private readonly keys = new Set<string>();

  private constructor(
    private readonly scope: Scope,
    format: ReplyFormat,
    private readonly judge: Judge,
    private readonly pairsByIndex: boolean,
    private readonly ids: SentId[],
  ) {
    this.list = scope.job.reply?.each ? new ItemList(scope.job.reply.each, format) : undefined;
    this.output = planOutput(scope, this.list?.schema ?? format);
    this.checkKey = itemKeyCheck(scope);
    this.costs = scope.job.cost && new CostReader(scope.job.cost.of, format);
  }

  /** @throws InvalidError if the job reads what no reply can have. */
  static async open(scope: Scope, { replies, mapping }: Protocol<unknown>): Promise<ReplyReader> {
    const pairsByIndex = !replies.keepsOrder && !itemsHaveIndex(scope.job, mapping);
    const ids = scope.job.batch && !replies.keepsOrder ? sentIds(scope.columns.all, mapping) : [];
    return new ReplyReader(scope, replies, await Judge.open(scope, replies), pairsByIndex, ids);
  }

  costOf(answer: Answer): number | undefined {
    return this.costs?.read(answer);
  }

  /** @throws CallError if the call is to be made again, or its results do not match its rows. */
  read(rows: Rows, answer: Answer, { isStreamed = false } = {}): Reply {
    const shares = this.sharesOf(rows, answer);
    const rejections = this.rejections(rows, answer, shares);
    const retried = rejections.filter((rejection) => rejection?.by === 'retryIf');
    const throttling = retried[0] && throttlingError(answer, retried[0]);
    if (throttling && retried.length === rows.length) throw throttling;

    const { mask } = this.scope.secrets;
    const hitsBefore = mask.hits;
    const outputs = rows.map((row, at) => {
      const output = rejections[at] ?? this.rowsOf(row, shares?.[at]?.fields, answer, isStreamed);
      return isRejection(output)
        ? { ...output, message: presentable(this.scope.secrets.echoes.text(output.message)) }
        : output;
    });
    const masked = mask.hits > hitsBefore;
    const tooManyKeys = this.output.outputFields.length + this.keys.size > MAX_COLUMNS && this.output.openEnded;
    const notes =
      this.list &&
      outputs.map((output, at) => (isEmpty(output) ? this.list!.noteOn(shares?.[at]?.fields, answer) : undefined));
    return {
      outputs,
      notes,
      throttling,
      cost: this.costOf(answer),
      masked,
      tooManyKeys,
      describe: () => describe(answer),
    };
  }

  /** In the order of the rows. Undefined if the reply lacks a result for each. */
  private sharesOf(rows: Rows, { code, reply, results, missingResults }: Answer): Share[] | undefined {
    if (missingResults || !reply) return undefined;
    if (!results) return rows.length === 1 ? [{ fields: reply }] : Array<Share>(rows.length).fill({ fields: reply });
    if (results.length !== rows.length) return undefined;
    const places = (this.pairsByIndex ? placesByIndex(results) : undefined) ?? placesById(this.ids, rows, results);
    if (places === 'unclear' || (this.pairsByIndex && !places && isOutOfOrder(results)))
      throw new CallError('misconfigured', code, UNPAIRED);
    return (places ?? [...results.keys()]).map((place) => ({ fields: results[place]!, place }));
  }

  private rejections(rows: Rows, answer: Answer, shares: Share[] | undefined): (Rejection | undefined)[] {
    const { reply, results } = answer;
    if (!reply) return rows.map(() => undefined);
    const whole = { fields: reply };
    if (!shares && results?.length) throw mismatch(answer, rows.length);
    const rejections = rows.map((row, at) => this.judge.judge(answer, shares?.[at] ?? whole, row));
    // A batch that fails as a whole has no results.
    if (!shares) return rejections.map((rejection) => withoutResults(rejection, answer, rows.length));
    if (!results || rejections.some(Boolean)) return rejections;
    // The reply may say that something failed, while no result says what.
    const unassigned = this.judge.said(answer, whole);
    return rows.map(() => unassigned && { ...unassigned, mayHaveTakenEffect: true });
  }

  private rowsOf(
    row: Rows[number],
    fields: Answer['reply'],
    answer: Answer,
    isStreamed: boolean,
  ): OutputRows | Rejection {
    try {
      const items = this.list ? this.list.itemsIn(fields, answer) : [fields];
      if (!Array.isArray(items)) return items;
      for (const item of this.list || isStreamed ? items : []) {
        const unclear = this.checkKey(row, item);
        if (unclear) return unclear;
      }
      if (this.output.openEnded) for (const item of items) for (const key in item) this.keys.add(key);
      return items.map((item) => this.output.cells(row, item, answer));
    } catch (error) {
      if (error instanceof NotJson) return { by: 'service', message: error.message };
      throw error;
    }
  }
}

function isEmpty(output: OutputRows | Rejection): boolean {
  return !isRejection(output) && output.length === 0;
}

function throttlingError({ code, headers }: Answer, { message }: Rejection): CallError {
  return new CallError('throttled', code, presentable(message), headers && retryAfterMs(headers()));
}

/** An expression that is meant for one result may throw or hold only because the job looks for them in the wrong place. */
function withoutResults(rejection: Rejection | undefined, answer: Answer, rows: number): Rejection {
  if (!rejection || rejection.by === 'broken expression') throw mismatch(answer, rows);
  if (rejection.by !== 'rejectIf') return rejection;
  return { ...rejection, advice: ' (The reply has no results.)', mayHaveTakenEffect: true };
}

function mismatch({ code, results = [], missingResults }: Answer, rows: number): CallError {
  const lengths = `The reply has ${counted(results.length, 'result')} for ${counted(rows, 'row')}`;
  return new CallError('misconfigured', code, missingResults ?? `${lengths}, so they cannot be matched by position.`);
}

function describe({ code, reply, results }: Answer): string {
  if (!reply) return code;
  if (!results?.length) return redact(`${code} ${exactJson(reply)}`);
  return redact(`${code} ${exactJson(results.slice(0, ROWS_DESCRIBED))}${andMore(results.length)}`);
}
