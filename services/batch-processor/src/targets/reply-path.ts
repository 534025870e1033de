import { isLosslessNumber } from 'lossless-json';

/** Keys and list indexes, from the outside in. The index -1 is the last item. */
export type ReplyPath = (string | number)[];

/** Splits `hits[0].lat`. Undefined if the text is no path. */
export function parseReplyPath(text: string): ReplyPath | undefined {
  if (!/^([^.[\]]+|\[-?\d+\])(\.[^.[\]]+|\[-?\d+\])*$/.test(text)) return undefined;
  return Array.from(text.matchAll(/\[(-?\d+)\]|[^.[\]]+/g), ([key, index]) => (index ? Number(index) : key));
}

/** Undefined if the JSON value has nothing there. */
export function valueAt(json: unknown, path: ReplyPath): unknown {
  let value = json;
  for (let step of path) {
    if (typeof step === 'number' && step < 0 && Array.isArray(value)) step += value.length;
    if (typeof value !== 'object' || value === null || isLosslessNumber(value)) return undefined;
    if (!Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string | number, unknown>)[step];
  }
  return value;
}
