import type { Job } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import type { Fields } from '../../targets/protocol';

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
  // Protobuf's JSON writes a 64-bit number as text.
  const indexes = results.map(({ index }) => (typeof index === 'string' && /^\d+$/.test(index) ? +index : index));
  const first = indexes.includes(0) ? 0 : 1;
  const placeOf = new Map(indexes.map((index, place) => [index, place]));
  const places = results.map((_, row) => placeOf.get(first + row));
  return places.every((place) => place !== undefined) ? places : undefined;
}
