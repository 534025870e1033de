import { isLosslessNumber } from 'lossless-json';
import { InvalidError } from '#platform/errors';
import { listed } from '#rows/names';
import type { Answer, Fields } from '../../targets/answer';
import type { ReplyFormat } from '../../targets/protocol';
import { NotJson, prefixedReplyField, type ReplyField } from './reply-field';

/** Finds the number that `cost.of` names: in the reply, or else in each result of a batch. */
export class CostReader {
  private readonly ofReply: ReplyField | undefined;
  private readonly ofResult: ReplyField | undefined;

  /** @throws InvalidError if no reply can have it. */
  constructor(of: string, format: ReplyFormat) {
    const whole = format.envelope ?? format;
    this.ofReply = prefixedReplyField(of, whole);
    this.ofResult = prefixedReplyField(of, format);
    if (this.ofReply || this.ofResult) return;
    throw new InvalidError(`cost.of: the reply has no field "${of}". Its fields are: ${listed(whole.fields ?? [])}.`);
  }

  read(answer: Answer): number | undefined {
    const whole = numberAt(this.ofReply, answer.reply, answer);
    if (whole !== undefined || !answer.results) return whole;
    const parts = answer.results.flatMap((result) => numberAt(this.ofResult, result, answer) ?? []);
    return parts.length > 0 ? parts.reduce((sum, part) => sum + part) : undefined;
  }
}

function numberAt(field: ReplyField | undefined, fields: Fields | undefined, answer: Answer) {
  let value;
  try {
    value = field?.read(fields, answer);
  } catch (error) {
    if (!(error instanceof NotJson)) throw error;
  }
  if (isLosslessNumber(value)) value = value.value;
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number < Infinity ? number : undefined;
}
