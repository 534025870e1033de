import type { EncodedRow } from '#rows/block';
import { decodeResult } from '#rows/result';

/** Why the results cannot be delivered if no reply had the list at `reply.each`. Stops reading at the first that had. */
export async function missingList(results: AsyncIterable<EncodedRow[]>, each: string): Promise<string | undefined> {
  let others: string[] | undefined;
  for await (const page of results) {
    for (const result of page) {
      const { note } = decodeResult(result);
      if (!note || note.storedIn) return undefined;
      if (!others?.length) others = note.otherLists ?? others;
    }
  }
  if (!others) return undefined;
  const found = others.length > 0 ? ` They have a list at ${others.map((path) => `"${path}"`).join(', ')}.` : '';
  return `reply.each: no reply has "${each}".${found} Correct it, and start over with --fresh.`;
}
