import { hash } from 'node:crypto';
import type { NextPage } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { exactJson } from '#rows/exact-json';
import { BadValue } from '../../mapping/bad-value';
import type { Scope } from '../../mapping/scope';
import type { Answer, Fields } from '../../targets/answer';
import type { Protocol } from '../../targets/protocol';
import { CallError } from '../../targets/target';
import type { ItemList } from '../judging/item-list';
import { isEmptyPage } from './last-page';
import { pageStyle, type PageStyle, type Turn } from './page-styles';
import { pagingSigns } from './signs';

const DEFAULT_MAX_PAGES = 100_000;

/** One page of a row's list, before it is asked for. */
export interface Page<Request> {
  /** From 1. */
  number: number;
  /** Tells its request from those for the row's other pages. Empty for the first. */
  id: string;
  turn: Turn<Request>;
  /** The ids of the row's pages so far. */
  seen: Set<string>;
  /** The reply before it, and how many items the row's pages have had. */
  before?: { reply: Fields | undefined; items: number };
  /** Whether that reply said that this page exists, so that no error may be accepted in its place. */
  isPromised?: boolean;
}

/** Finds the page after each reply, in a job with `reply.each`, and lets no page be dropped unnoticed. */
export class Paging<Request> {
  private readonly style: PageStyle<Request> | undefined;
  private readonly maxPages: number;
  private readonly isImplied: boolean;
  private readonly mayOmitList: boolean;

  /** Undefined for a job whose calls have no pages, or that wants only the first. @throws InvalidError */
  static of<Request>(scope: Scope, protocol: Protocol<Request>, list?: ItemList): Paging<Request> | undefined {
    const next = scope.job.reply?.next;
    if (protocol.pager) return list && !next?.firstOnly ? new Paging(scope, protocol, list) : undefined;
    if (next) throw new InvalidError('reply.next needs http, or a gRPC method that does not stream.');
    return undefined;
  }

  private constructor(
    { job }: Scope,
    { pager, replies }: Protocol<Request>,
    private readonly list: ItemList,
  ) {
    const given = job.reply?.next;
    const next = namesStyle(given) ? given : job.batch ? undefined : pager!.implied;
    if (given && !next) throw new InvalidError('reply.next needs from and to, link, url, page or firstOnly.');
    this.style = next && pageStyle(next, pager!, replies);
    this.maxPages = given?.maxPages || DEFAULT_MAX_PAGES;
    this.mayOmitList = given?.mayOmitList ?? false;
    this.isImplied = next !== undefined && next !== given;
  }

  first(): Page<Request> {
    return { number: 1, id: '', turn: this.style?.first ?? ((request) => request), seen: new Set() };
  }

  /**
   * Undefined after the last page.
   * @throws RowError if the next cannot be followed, or CallError if the job has no way to find it.
   */
  after({ number, seen, before }: Page<Request>, request: Request, answer: Answer): Page<Request> | undefined {
    const { style, list } = this;
    const { isLast, hasMore, isBelowCount, total, ...signs } = pagingSigns(answer, list.path);
    const goesOn = Boolean(hasMore || isBelowCount);
    const items = list.itemsIn(answer.reply, answer) as Fields[];
    const next = style?.after({ number, request, answer, items, goesOn, isLast: isLast && !this.isImplied });
    if (!style || !next) {
      if (before && !isLast && !this.mayOmitList) this.requirePage(answer, before);
      // Over several pages a count may drift, as items come and go. On a first page it cannot.
      const isShort = !before && total && items.length > 0 && total.items > items.length;
      const more =
        signs.more ?? (isShort && { sign: total.sign, setting: '{page: PARAMETER} or {from: PATH, to: PARAMETER}' });
      if (!more || style?.counts || this.isImplied) return undefined;
      const problem = style ? 'reply.next finds no next page' : 'the job has no reply.next';
      throw new CallError(
        'misconfigured',
        answer.code,
        `The reply shows by ${more.sign} that more pages follow, and ${problem}. Set reply.next to ${more.setting}, ` +
          'or to {firstOnly: true} to do without them.',
      );
    }

    const id = hash('sha256', next.mark, 'base64url').slice(0, 16);
    if (seen.has(id)) throw new BadValue(style.repetition);
    // Where pages are counted, it takes one more to learn that there are no others.
    if (number >= this.maxPages + (style.counts ? 1 : 0)) {
      throw new BadValue(`There are more than ${this.maxPages.toLocaleString('en')} pages. Raise reply.next.maxPages.`);
    }
    return {
      number: number + 1,
      id: style.counts ? String(number + 1) : id,
      turn: next.turn,
      seen: seen.add(id),
      before: { reply: answer.reply, items: (before?.items ?? 0) + items.length },
      isPromised: !style.counts || hasMore,
    };
  }

  /** @throws RowError for a stray reply, which must not pass for the end of the list. */
  private requirePage(answer: Answer, before: NonNullable<Page<Request>['before']>): void {
    const { reply = {} } = answer;
    if (!this.list.isUnsetIn(answer) || isEmptyPage(reply, before.reply, before.items)) return;
    // If the items are elsewhere in every page, the run ends by saying where.
    if (before.items === 0 && this.list.noteOn(reply, answer)?.otherLists?.length) return;
    throw new BadValue(
      'The list is cut short, as this reply neither has it nor shows that it is complete. If the service ends its lists so, ' +
        `set reply.next.mayOmitList. The reply: ${exactJson(reply)}`,
    );
  }
}

function namesStyle(next: NextPage | undefined): next is NextPage {
  return Boolean(next && (next.from || next.link || next.url || next.page));
}
