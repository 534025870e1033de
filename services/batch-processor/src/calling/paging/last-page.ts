import { isDeepStrictEqual } from 'node:util';
import { isJsonObject } from '#rows/exact-json';
import { fold } from '#rows/names';
import type { Fields } from '../../targets/answer';

/** The names, folded, of what differs from one page to the next and tells nothing of how the call went. */
const BOOKKEEPING = [
  /^(etag|(request|trace)id|(current)?page(number)?|offset|cursor|self(link)?|resultsizeestimate)$/,
  /^prev(ious)?(cursor|page|link)?(token|url)?$/,
];
/** Where to ask for later changes. Google and Microsoft give that only once a list is complete. */
const SYNC_POINT = /(synctoken|deltalink|newstartpagetoken)$/;
const TOTAL = /^total(count|size|items|results)?$/;

/**
 * Whether a reply that lacks the list is an empty last page, and not something else, such as a notice or a login form.
 * It must say nothing that the page before did not, and count no more items than have come.
 */
export function isEmptyPage(reply: Fields, before: unknown, items: number): boolean {
  if (Object.entries(reply).some(([name, value]) => value && SYNC_POINT.test(fold(name)))) return true;
  return Object.entries(reply).every(([name, value]) => {
    const earlier = isJsonObject(before) ? before[name] : undefined;
    if (isJsonObject(value)) return isEmptyPage(value, earlier, items);
    if (TOTAL.test(fold(name))) return !(Number(value) > items);
    return isNothing(value) || isDeepStrictEqual(value, earlier) || BOOKKEEPING.some((it) => it.test(fold(name)));
  });
}

function isNothing(value: unknown): boolean {
  return value === null || value === '' || value === 0 || (Array.isArray(value) && value.length === 0);
}
