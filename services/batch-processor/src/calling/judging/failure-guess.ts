import { exactJson, isJsonObject } from '#rows/exact-json';
import type { Fields } from '../../targets/answer';

export const ERROR_FIELDS = ['errors', 'error'];
const SUCCESS_FIELDS = ['ok', 'success'];
/** Where a service explains itself when the field that shows the failure is only a flag or a code. */
const EXPLANATIONS = ['error_description', 'error_message', 'errorMessage', 'message', 'msg', 'reason', 'detail'];

/** The service's words, if the reply has one of the usual ways of saying that it failed. */
export function guessFailure(reply: Fields): string | undefined {
  const sign =
    ERROR_FIELDS.find((name) => !saysNothing(reply[name])) ?? SUCCESS_FIELDS.find((name) => saysNo(reply[name]));
  if (!sign) return undefined;
  const value = reply[sign];
  const isFlag = typeof value === 'boolean' || typeof value === 'number' || SUCCESS_FIELDS.includes(sign);
  const explanation = EXPLANATIONS.map((name) => reply[name]).find((it) => typeof it === 'string' && it.trim());
  if (!isFlag) return explanation ? `${wordsOf(value)}: ${wordsOf(explanation)}` : wordsOf(value);
  return explanation ? wordsOf(explanation) : `The reply says that it failed: ${exactJson(reply)}`;
}

/** False or zero, also as text. A flag that is missing or null says nothing. */
function saysNo(flag: unknown): boolean {
  if (flag === undefined || flag === true) return false;
  return /^(0(\.0+)?|false)$/i.test(typeof flag === 'string' ? flag : exactJson(flag));
}

/** Services say "no error" with null, false, zero, blank text, or a list or an object that holds nothing else. */
export function saysNothing(value: unknown): boolean {
  if (!value) return true;
  if (Array.isArray(value) || isJsonObject(value)) return Object.values(value).every(saysNothing);
  return /^\s*(0(\.0+)?|false)?\s*$/.test(typeof value === 'string' ? value : exactJson(value));
}

/** An error, or a list of them, as a person would read it. */
export function wordsOf(error: unknown): string {
  if (typeof error === 'string') return error;
  if (Array.isArray(error)) return error.filter(Boolean).map(wordsOf).join('; ');
  if (!isJsonObject(error) || typeof error.message !== 'string' || !error.message) return exactJson(error);
  const code = error.code ?? (isJsonObject(error.extensions) ? error.extensions.code : undefined);
  const field = error.field ?? error.param;
  const details = [code, field].filter((detail) => !saysNothing(detail)).map(wordsOf);
  return details.length > 0 ? `${error.message} (${details.join(', ')})` : error.message;
}
