import { isJsonObject } from '#rows/exact-json';
import { fold } from '#rows/names';
import type { Answer, Fields } from '../../targets/answer';
import { type ReplyPath, valueAt } from '../../targets/reply-path';
import { headerText } from '../judging/headers';

const names = (text: string): Set<string> => new Set(text.split(' ').map(fold));

/** The objects in which services describe their paging. */
const SECTIONS = names('meta metadata response_metadata links paging pagination page page_info cursor cursors');
const FLAGS = names('has_more has_next has_next_page');
export const POINTERS = names(
  'next next_cursor next_token next_page next_page_token next_offset next_marker continuation_token next_continuation_token next_link @odata.nextLink next_url next_page_url next_page_uri next_records_url',
);
const PAGE_NUMBERS = names('page current_page page_number');
const PAGE_COUNTS = names('total_pages last_page page_count');
const ITEM_COUNTS = names('total_count total_size total_results total_entries total_elements total_records');
/** Beside one of these, a plain `total` counts items. Elsewhere it may be a sum of money. */
const WINDOWS = names('offset skip start_at limit per_page page_size max_results page current_page');

const LINK = /<([^>]*)>((?:[^",]|"[^"]*")*)/g;
const RELATIONS = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]+))/i;

/** What a reply says, in the usual ways, of the pages after it. */
export interface PagingSigns {
  /** Whether it says outright that it is the last. */
  isLast: boolean;
  /** Whether it says outright that it is not. */
  hasMore?: boolean;
  /** Whether it has a number, and that is below the number of pages. */
  isBelowCount?: boolean;
  /** If it counts the items of all pages: where, and how many. */
  total?: { sign: string; items: number };
  /** If it shows that more follow: how it does, and the `reply.next` that would fetch them. */
  more?: { sign: string; setting: string };
}

/** `list` is where the reply has its items. Only what stands beside that list, or beside a parent of it, counts. */
export function pagingSigns(answer: Answer, list: ReplyPath): PagingSigns {
  const parents = list.length > 0 ? list.map((_, depth) => list.slice(0, depth)) : [[]];
  const entries = parents.flatMap((path) => entriesOf(valueAt(answer.reply, path), path));
  const find = (wanted: Set<string>, test: (value: unknown) => boolean) =>
    entries.find(({ key, value }) => wanted.has(key) && test(value));

  const flag = find(FLAGS, (value) => typeof value === 'boolean');
  const [page, pages] = [PAGE_NUMBERS, PAGE_COUNTS].map((wanted) => find(wanted, Number.isInteger));
  const pointer = find(POINTERS, (value) => isJsonObject(value) || (value !== true && isCursor(value)));
  if (flag?.value === false) return { isLast: true };

  // A count of pages never proves the last, since they may be numbered from 0 or from 1.
  const isBelowCount = page && pages && Math.max(Number(page.value), 1) < Number(pages.value);
  const more = (sign: string, setting: string): PagingSigns => ({
    isLast: false,
    hasMore: flag !== undefined,
    isBelowCount,
    more: { sign, setting },
  });
  if (nextLink(answer)) return more('its Link header', '{link: true}');
  if (pointer) {
    const inner = isJsonObject(pointer.value)
      ? Object.entries(pointer.value).find(([, it]) => isCursor(it))
      : undefined;
    const [path, value] = inner ? [`${pointer.path}.${inner[0]}`, inner[1]] : [pointer.path, pointer.value];
    const isUrl = typeof value === 'string' && /^(https?:|[/?])/.test(value);
    if (!isJsonObject(value)) return more(path, isUrl ? `{url: "${path}"}` : `{from: "${path}", to: PARAMETER}`);
  }
  if (flag) return more(flag.path, '{from: PATH, to: PARAMETER} or {page: PARAMETER}');
  if (isBelowCount) return more(pages.path, '{page: PARAMETER}');
  const isPaged = find(WINDOWS, Number.isInteger);
  const total = find(ITEM_COUNTS, Number.isInteger) ?? (isPaged && find(new Set(['total']), Number.isInteger));
  return { isLast: false, total: total && { sign: total.path, items: Number(total.value) } };
}

/** Services mark the last page with nothing, null, false, empty text or a zero. */
export function isCursor(value: unknown): boolean {
  return Boolean(value) && value !== '0' && value !== -1 && !(Array.isArray(value) && value.length === 0);
}

/** The target of the `Link` header's relation "next", by RFC 8288. */
export function nextLink({ headers }: Answer): string | undefined {
  for (const [, url, parameters] of headerText(headers?.() ?? {}, 'link')?.matchAll(LINK) ?? []) {
    const [, quoted, bare] = RELATIONS.exec(parameters!) ?? [];
    if ((quoted ?? bare)?.toLowerCase().split(/\s+/).includes('next')) return url;
  }
  return undefined;
}

function entriesOf(object: unknown, path: ReplyPath): { key: string; path: string; value: unknown }[] {
  return Object.entries(isJsonObject(object) ? object : ({} as Fields)).flatMap(([name, value]) => {
    const entry = { key: fold(name), path: [...path, name].join('.'), value };
    return SECTIONS.has(entry.key) && isJsonObject(value) ? entriesOf(value, [...path, name]) : entry;
  });
}
