import { objectJson } from '#rows/cell';
import { exactJson } from '#rows/exact-json';
import type { Scope } from '../../mapping/scope';
import type { Answer } from '../../targets/answer';
import type { ReplyFormat, Rows, Share } from '../../targets/protocol';
import type { Rejection } from '../../targets/target';
import type { Condition } from './expressions';
import { wordsOf } from './failure-guess';
import { headerTexts } from './headers';

const GUESSED = ' (If such a reply is no failure, set reply.rejectIf.)';

/** Decides whether a reply that the service called a success is one. */
export class Judge {
  private constructor(
    private readonly format: ReplyFormat,
    private readonly columns: string[],
    private readonly rejectIf?: Condition,
    private readonly retryIf?: Condition,
  ) {}

  /** @throws InvalidError if the job's expressions cannot be right. */
  static async open({ job, columns: { all } }: Scope, format: ReplyFormat): Promise<Judge> {
    const columns = all.map(({ name }) => name);
    const { rejectIf, retryIf } = job.reply ?? {};
    if (!rejectIf && !retryIf) return new Judge(format, columns);

    const { Expressions } = require('./expressions') as typeof import('./expressions');
    const replyFields = format.fields && [...new Set([...format.fields, ...(format.envelope?.fields ?? [])])];
    const expressions = await Expressions.open({ columns, replyFields });
    const compile = (source: string | undefined, key: string) =>
      source ? expressions.compile(source, key) : undefined;
    return new Judge(format, columns, compile(rejectIf, 'reply.rejectIf'), compile(retryIf, 'reply.retryIf'));
  }

  /** Undefined if the row has succeeded. */
  judge(answer: Answer, share: Share, row: Rows[number]): Rejection | undefined {
    const given = this.rejectIf || this.retryIf ? this.given(answer, share, row) : '';
    const retry = this.retryIf?.(given);
    if (retry && 'value' in retry) return found('retryIf', retry.value, share);
    const said = this.said(answer, share);
    if (said) return said;
    const reject = this.rejectIf?.(given);
    if (reject && 'value' in reject) return found('rejectIf', reject.value, share);
    if (reject) return broken('rejectIf', reject.error, share);
    return retry && broken('retryIf', retry.error, share);
  }

  /** The failure that the service states, or seems to, with no help from the job's expressions. */
  said(answer: Answer, share: Share): Rejection | undefined {
    const stated = this.format.statedFailure?.(answer, share);
    if (stated || this.rejectIf) return stated;
    const guessed = this.format.guessedFailure?.(share);
    return guessed === undefined ? undefined : { by: 'service', message: guessed, advice: GUESSED };
  }

  private given({ code, headers }: Answer, { fields }: Share, row: Rows[number]): string {
    const status = /^\d+$/.test(code) ? Number(code) : code;
    return `[${[fields, status, headerTexts(headers?.() ?? {})].map(exactJson).join()},${objectJson(this.columns, row)}]`;
  }
}

function found(by: 'rejectIf' | 'retryIf', value: unknown, { fields }: Share): Rejection {
  const hasWords = typeof value === 'string' || typeof value === 'object';
  return { by, message: (hasWords && wordsOf(value)) || `reply.${by} holds for the reply ${exactJson(fields)}` };
}

function broken(key: string, error: string, { fields }: Share): Rejection {
  const message = `reply.${key} failed with ${error}, for the reply ${exactJson(fields)}`;
  return { by: 'broken expression', message, advice: ' (The call may have taken effect.)', mayHaveTakenEffect: true };
}
