import { isUtf8 } from 'node:buffer';
import type { Batching } from '#contracts/job';
import { listed } from '#rows/names';
import { isJsonObject, parseExactJson } from '#rows/exact-json';
import { type ReplyPath, valueAt } from '../../targets/reply-path';
import type { Scope } from '../../mapping/scope';
import { guessFailure, saysNothing, wordsOf } from '../../calling/judging/failure-guess';
import type { Answer, Fields } from '../../targets/answer';
import { type ReplyFormat, type Share, unreadableReply } from '../../targets/protocol';
import { type CallError, OversizedError, type Rejection } from '../../targets/target';
import type { Response } from '../../network/response';
import { describePage, expectsJson, isPage } from './html-pages';
import { statusError } from '../../network/http-errors';
import { bodyBytes, decodeText, errorText, isBinary, mediaTypeOf } from './reply-text';

/** The field that holds a reply which is not a JSON object. */
const BODY = 'body';
const JSON_TYPES = /^application\/([\w.-]+\+)?json$/;
const TO_KEEP_PAGES = ' (To keep such pages, add reply.body to output.fields.)';

/** Reads the responses of one job, with every number as it was written. */
export class HttpReplies implements ReplyFormat {
  readonly fields = undefined;
  private readonly batch: Batching | undefined;
  private readonly isGraphql: boolean;
  private readonly isGet: boolean;
  private readonly hasCost: boolean;
  private readonly expectsJson: boolean;

  constructor(scope: Scope) {
    this.batch = scope.job.batch;
    this.isGraphql = scope.job.http?.graphql !== undefined;
    this.isGet = scope.job.http?.method === 'GET';
    this.hasCost = scope.job.cost !== undefined;
    this.expectsJson = expectsJson(scope);
  }

  resolve(path: ReplyPath): ReplyPath {
    return typeof path[0] === 'number' ? [BODY, ...path] : path;
  }

  /** @throws CallError if the body cannot be read. */
  read(response: Response): Answer {
    const { status, headers } = response;
    const code = String(status);
    let content;
    try {
      content = contentOf(response);
    } catch (cause) {
      const error = unreadableReply(code, cause);
      throw response.body ? error : new OversizedError('reply', code, error.message);
    }
    const answer = { code, headers: () => headers, reply: content.reply, isPage: content.isPage };
    return this.batch ? { ...answer, ...resultsIn(content.reply, status, this.batch) } : answer;
  }

  /** For a response that is no success. It may still say what the call has cost. */
  refusal(response: Response): CallError {
    const error = statusError(response, errorText(response));
    try {
      if (this.hasCost) error.answer = this.read(response);
    } catch {
      error.answer = { code: error.code, headers: () => response.headers, reply: undefined };
    }
    return error;
  }

  statedFailure({ reply, isPage }: Answer, { fields, place }: Share): Rejection | undefined {
    if (isPage && this.expectsJson) {
      const message = describePage(fields[BODY] as string);
      return { by: 'service', message, advice: TO_KEEP_PAGES, mayHaveTakenEffect: true };
    }
    if (!this.isGraphql) return undefined;
    const errors = [reply?.errors].flat().filter((error) => place === undefined || this.concerns(error, place));
    return saysNothing(errors) ? undefined : { by: 'service', message: wordsOf(errors) };
  }

  /** Some services answer a write with a list of outcomes. The list that a GET fetches is data, whatever it says. */
  guessedFailure({ fields }: Share): string | undefined {
    const list = fields[BODY];
    const outcomes = Array.isArray(list) && !this.isGet ? list.filter(isJsonObject) : [];
    return [fields, ...outcomes].map(guessFailure).find((words) => words !== undefined);
  }

  /** A GraphQL error concerns every result of a batch, unless its path leads into one. */
  private concerns(error: unknown, place: number): boolean {
    const path = isJsonObject(error) && Array.isArray(error.path) ? ['data', ...error.path] : [];
    const list = this.batch?.results?.split('.') ?? [];
    const index = list.every((step, at) => path[at] === step) ? path[list.length] : undefined;
    return typeof index !== 'number' || index === place;
  }
}

/** @throws Error if the body is not what its headers say. */
function contentOf(response: Response): { reply: Fields; isPage?: boolean } {
  const bytes = bodyBytes(response);
  if (bytes.length === 0) return { reply: {} };
  const type = mediaTypeOf(response);
  if (isBinary(response, bytes)) {
    return { reply: (isUtf8(bytes) && undeclaredJson(bytes.toString())) || { [BODY]: bytes.toString('base64') } };
  }
  const text = decodeText(response, bytes);
  if (text.trim() === '') return { reply: {} };
  if (isPage(text, type)) return { reply: { [BODY]: text }, isPage: true };
  return { reply: JSON_TYPES.test(type) ? declaredJson(text) : (undeclaredJson(text) ?? { [BODY]: text }) };
}

function declaredJson(text: string): Fields {
  try {
    return fieldsOf(parseExactJson(text));
  } catch (cause) {
    // The parser's message quotes a few characters, which could be part of a secret.
    throw new Error('It is not valid JSON.', { cause });
  }
}

/** Plenty of services send JSON under another content type. */
function undeclaredJson(text: string): Fields | undefined {
  try {
    return /^\s*[[{]/.test(text) ? declaredJson(text) : undefined;
  } catch {
    return undefined;
  }
}

function resultsIn(reply: Fields, status: number, { results }: Batching): Pick<Answer, 'results' | 'missingResults'> {
  if (results === '' || (results === undefined && status === 204)) return {};
  const list = results === undefined ? reply[BODY] : (valueAt(reply, results.split('.')) ?? valueAt(reply, [results]));
  if (Array.isArray(list)) return { results: list.map((result) => (result === null ? {} : fieldsOf(result))) };
  const problem = results === undefined ? 'is not a JSON array' : `has no array at "${results}"`;
  return { missingResults: `The reply ${problem}. ${adviceOnResults(reply)}` };
}

function adviceOnResults(reply: Fields): string {
  const names = Object.keys(reply);
  if (names.length === 0) return 'It is empty. If the service gives no result for each row, set batch.results to "".';
  if (names.length === 1 && Array.isArray(reply[BODY])) return 'It is itself an array, so leave batch.results out.';
  return `Its fields are: ${listed(names)}. Set batch.results to the one with a result for each row, or to "" if there is none.`;
}

function fieldsOf(json: unknown): Fields {
  return isJsonObject(json) ? json : { [BODY]: json };
}
