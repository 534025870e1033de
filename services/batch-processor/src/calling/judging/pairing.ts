import type { Job } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import type { Fields } from '../../targets/answer';
import { guessFailure, saysNothing } from './failure-guess';

/** Whether a request's items have an `index` of their own, which their results may only be echoing. */
export function itemsHaveIndex({ batch, parameters, http }: Job, mapping: FieldSource[]): boolean {
  // A body that the job writes out names its fields from the top, and a parameter is the same for every row.
  const bareNameIsShared = http?.body !== undefined || http?.graphql !== undefined || 'index' in parameters;
  return mapping.some(({ field }) => {
    return field === 'index' ? !bareNameIsShared : field === `${batch?.field}.index` || field.endsWith('[0].index');
  });
}

/**
 * For each row of a batch, the place of its result in the reply's list. Results whose `index` values number them, from
 * 0 or from 1, may come in any order.
 */
export function placesByIndex(results: readonly Fields[]): number[] | undefined {
  const indexes = results.map(indexOf);
  const placeOf = new Map(indexes.map((index, place) => [index, place]));
  const unnumbered = [...results.keys()].filter((place) => indexes[place] === undefined);
  // Several without a number take the places that are left only if those are certain, and none of them is a success.
  const isStartKnown = placeOf.has(0) || placeOf.has(results.length);
  if (unnumbered.length > 1 && !(isStartKnown && unnumbered.every((place) => isGap(results[place]!)))) return undefined;
  const first = firstIndex(results, placeOf);
  const places = results.map((_, row) => placeOf.get(first + row) ?? unnumbered.shift());
  const hasEveryResult = !places.includes(undefined) && new Set(places).size === results.length;
  return hasEveryResult ? (places as number[]) : undefined;
}

/** Whether some results have no `index`, while the others are numbered as if the list were in another order. */
export function isOutOfOrder(results: readonly Fields[]): boolean {
  const numbered = [...results.map(indexOf).entries()].filter(([, index]) => index !== undefined);
  const indexes = new Set(numbered.map(([, index]) => index));
  if (numbered.length === results.length || indexes.size < numbered.length) return false;
  const isPlace = (index: unknown) => Number.isInteger(index) && Number(index) >= 0 && Number(index) <= results.length;
  const countFrom = (first: number) => numbered.every(([place, index]) => index === first + place);
  return [...indexes].every(isPlace) && !countFrom(0) && !countFrom(1);
}

/** Protobuf's JSON writes a 64-bit number as text. */
function indexOf({ index }: Fields): unknown {
  return typeof index === 'string' && /^\d+$/.test(index) ? +index : (index ?? undefined);
}

/**
 * One result may lack its number, and takes the one that is left. Where that could be the first or the last, it is the
 * zero that Go and protobuf leave out of their JSON, unless it comes last and is empty or a failure.
 */
function firstIndex(results: readonly Fields[], placeOf: ReadonlyMap<unknown, number>): 0 | 1 {
  if (placeOf.has(0)) return 0;
  if (placeOf.has(results.length)) return 1;
  const endsInGap = placeOf.get(undefined) === results.length - 1 && isGap(results.at(-1) ?? {});
  return endsInGap ? 1 : 0;
}

/** Whether a result is empty or a failure. */
export function isGap(result: Fields): boolean {
  return saysNothing(result) || Boolean(guessFailure(result));
}
