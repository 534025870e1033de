import { isDeepStrictEqual } from 'node:util';
import { isJsonObject } from '#rows/exact-json';
import { fold } from '#rows/names';
import type { Fields } from '../../targets/answer';
import { isCursor, POINTERS } from './signs';

/** The names, folded, of what differs from one page to the next and tells nothing of how the call went. */
const BOOKKEEPING = [
  /^(etag|(request|trace)id|(current)?page(number)?|offset|cursor|self(link)?|resultsizeestimate)$/,
  /^prev(ious)?(cursor|page|link)?(token|url)?$/,
];
/** Where to ask for later changes. Google and Microsoft give that only once a list is complete. */
const SYNC_POINT = /(synctoken|deltalink|newstartpagetoken)$/;
const TOTAL = /^total(count|size|items|results)?$/;
const PAGE_SIZE = /^(result|item)?count$/;
/** The cursor of protobuf's conventions, whose JSON leaves out an empty list and an empty cursor alike. */
const PROTO_CURSOR = 'nextpagetoken';

/**
 * Whether a reply that lacks the list is an empty last page, and not something else, such as a notice or a gateway's `{}`.
 * Something must show that the list is complete, and nothing may speak against it. `items` is how many have come.
 */
export function isEmptyPage(reply: Fields, before: Fields = {}, items: number): boolean {
  const [now, earlier] = [leavesOf(reply), leavesOf(before)];
  if (now.some(([name, value]) => value && SYNC_POINT.test(name))) return true;
  if (!saysNothingNew(reply, before)) return false;
  const total = [...now, ...earlier].find(([name, value]) => TOTAL.test(name) && Number(value) > 0);
  if (total) return Number(total[1]) <= items;
  return (
    now.some(([name, value]) => (POINTERS.has(name) ? !isCursor(value) : PAGE_SIZE.test(name) && value === 0)) ||
    earlier.some(([name]) => name === PROTO_CURSOR)
  );
}

function saysNothingNew(reply: Fields, before: unknown): boolean {
  return Object.entries(reply).every(([name, value]) => {
    const earlier = isJsonObject(before) ? before[name] : undefined;
    if (isJsonObject(value)) return saysNothingNew(value, earlier);
    const isExpected = [TOTAL, ...BOOKKEEPING].some((it) => it.test(fold(name)));
    return isExpected || isNothing(value) || isDeepStrictEqual(value, earlier);
  });
}

/** The members at any depth that are not objects, with their names folded. */
function leavesOf(object: Fields): [name: string, value: unknown][] {
  return Object.entries(object).flatMap(([name, value]) =>
    isJsonObject(value) ? leavesOf(value) : [[fold(name), value]],
  );
}

function isNothing(value: unknown): boolean {
  return value === null || value === '' || value === 0 || (Array.isArray(value) && value.length === 0);
}
