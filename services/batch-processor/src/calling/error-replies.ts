import type { InputFile } from '#contracts/dataset';
import type { Row } from '#rows/block';
import { lineOf } from '#rows/places';
import { isRejection, isRetried, type Rejection, type Reply } from '../targets/target';
import { andMore, ROWS_DESCRIBED } from '../targets/wording';
import type { CallFailure } from './outcome';

const CODE = 'ERROR_REPLY';

/** `earlierEffect` is whether an earlier attempt at the call may have taken effect. */
export function errorReply(
  { message, advice = '', mayHaveTakenEffect }: Rejection,
  earlierEffect: boolean,
): CallFailure {
  return {
    code: CODE,
    message: message + advice,
    kind: 'BAD_ROW',
    mayHaveTakenEffect: mayHaveTakenEffect ?? earlierEffect,
  };
}

/** A reply and what was made of it, for a sample. */
export function describeReply(rows: readonly Row[], reply: Reply, files: InputFile[]): string {
  const rejections = reply.outputs.flatMap((output, at) => {
    if (!isRejection(output)) return [];
    return `Line ${lineOf(rows[at]!, files)} ${isRetried(output) ? 'is called again' : `is rejected as ${CODE}`}: ${output.message}`;
  });
  const cost = reply.cost === undefined ? [] : [`Cost: ${reply.cost}`];
  return [reply.describe(), ...cost, ...rejections.slice(0, ROWS_DESCRIBED)].join('\n  ') + andMore(rejections.length);
}
