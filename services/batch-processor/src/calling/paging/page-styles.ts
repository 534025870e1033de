import type { NextPage } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { exactJson } from '#rows/exact-json';
import { listed } from '#rows/names';
import { BadValue } from '../../mapping/bad-value';
import type { Pager, RequestField } from '../../targets/pager';
import type { Answer, Fields } from '../../targets/answer';
import type { ReplySchema } from '../../targets/protocol';
import { prefixedReplyField } from '../judging/reply-field';
import { isCursor, nextLink } from './signs';

/** Makes the request for a page out of the row's own. */
export type Turn<Request> = (request: Request) => Request;

/** A page that has been received. */
export interface Received<Request> {
  /** From 1. */
  number: number;
  request: Request;
  answer: Answer;
  items: Fields[];
  /** Whether its reply says that it is the last. */
  isLast: boolean;
  /** Whether its reply says that others follow, by a flag or by a count of pages. */
  goesOn: boolean;
}

/** One of the ways in which a page leads to the next. */
export interface PageStyle<Request> {
  first?: Turn<Request>;
  /** Whether pages are asked for by number until there is none, so that no reply need point to the next. */
  counts?: true;
  /** What it means when a `mark` comes again. */
  repetition: string;
  /** Undefined after the last page. No two pages of a row may give the same `mark`. @throws RowError */
  after(page: Received<Request>): { turn: Turn<Request>; mark: string } | undefined;
}

/** @throws InvalidError if the setting does not fit the requests or the replies. */
export function pageStyle<Request>(next: NextPage, pager: Pager<Request>, schema: ReplySchema): PageStyle<Request> {
  if (next.page) return byNumber(pager.field(next.page, 'reply.next.page'), next.page);
  if (next.from) return byCursor(reader(next.from, 'from', schema), pager.field(next.to, 'reply.next.to'), next);
  if (!pager.url) throw new InvalidError('reply.next.link and reply.next.url need http. Use from and to, or page.');
  return byUrl(next.link ? nextLink : reader(next.url, 'url', schema), pager.url);
}

function byCursor<Request>(
  read: (answer: Answer) => unknown,
  field: RequestField<Request>,
  { from, to }: NextPage,
): PageStyle<Request> {
  return {
    repetition: `The cursor at ${from} repeats, so the pages would never end. Check that the service reads it from ${to}.`,
    after({ answer, isLast }) {
      const cursor = read(answer);
      // Some services give a cursor on the last page too.
      if (isLast || !isCursor(cursor)) return undefined;
      return { turn: (request) => field.write(request, cursor), mark: exactJson(cursor) };
    },
  };
}

function byUrl<Request>(read: (answer: Answer) => unknown, field: RequestField<Request, string>): PageStyle<Request> {
  return {
    repetition: "The next page's URL repeats, so the pages would never end.",
    after({ answer, request }) {
      const text = read(answer);
      if (!isCursor(text)) return undefined;
      const current = new URL(field.read(request)!);
      const url = typeof text === 'string' ? URL.parse(text, current.href) : null;
      if (!url) throw new BadValue(`reply.next.url finds ${exactJson(text)}, which is not a URL.`);
      if (url.origin !== current.origin) {
        throw new BadValue(`The next page is at ${url.origin}, and pages are followed only within ${current.origin}.`);
      }
      return { turn: (first) => field.write(first, url.href), mark: url.href };
    },
  };
}

function byNumber<Request>(field: RequestField<Request>, name: string): PageStyle<Request> {
  const skipping = (pages: number): Turn<Request> => {
    return (request) => {
      const start = field.read(request) ?? 1;
      if (Number.isInteger(Number(start))) return field.write(request, Number(start) + pages);
      throw new BadValue(`The first page, in ${name}, is ${exactJson(start)}, which is not a whole number.`);
    };
  };
  return {
    first: skipping(0),
    counts: true,
    repetition: `The items of an earlier page repeat, so the pages would never end. Check that the service reads ${name}.`,
    after({ number, answer, items, isLast, goesOn }) {
      // A service that filters each page after cutting it can give an empty one in the middle.
      if (isLast || (items.length === 0 && !goesOn)) return undefined;
      return { turn: skipping(number), mark: exactJson(items.length > 0 ? items : answer.reply) };
    },
  };
}

function reader(path: string, key: string, schema: ReplySchema): (answer: Answer) => unknown {
  const field = prefixedReplyField(path, schema);
  if (field) return (answer) => field.read(answer.reply, answer);
  throw new InvalidError(
    `reply.next.${key}: the reply has no field "${path}". Its fields are: ${listed(schema.fields ?? [])}.`,
  );
}
