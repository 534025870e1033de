import type { InputFile } from '#contracts/dataset';
import type { RejectReason } from '#contracts/run';
import { decodeBlock, type EncodedRow } from '#rows/block';
import { hasNoValue } from '#rows/cell';
import { decodeReject } from '#rows/reject';
import { fileFinder } from '#rows/places';

const REASONS_SHOWN = 10;
const REASONS_COUNTED = 1000;

/** The commonest reasons first. Errors that differ only in the values they mention are one reason. */
export async function groupRejects(
  rejects: AsyncIterable<EncodedRow[]> | EncodedRow[][],
  { files, onRow }: { files?: InputFile[]; onRow?: (reason: RejectReason, row: EncodedRow) => void } = {},
): Promise<RejectReason[]> {
  const reasons = new Map<string, RejectReason>();
  const fileOf = fileFinder(files);
  for await (const page of rejects) {
    for (const row of page) {
      const { code, message, line, number } = decodeReject(row);
      // Free text can make every error different. Beyond some, the code alone groups them.
      const pattern = `${code} ${withoutValues(message)}`;
      const key = reasons.has(pattern) || reasons.size < REASONS_COUNTED ? pattern : code;
      const reason = reasons.get(key) ?? { code, error: message, firstLine: line, firstFile: fileOf(number), rows: 0 };
      reason.rows++;
      reasons.set(key, reason);
      onRow?.(reason, row);
    }
  }
  return [...reasons.values()].sort((a, b) => b.rows - a.rows).slice(0, REASONS_SHOWN);
}

function withoutValues(message: string): string {
  // Quotes name a column, or in a JSON body hold the reason itself. Anywhere else they hold a value.
  const [prose = '', ...body] = message.split(/(?=\{\s*")/);
  const unquoted = prose.replaceAll(/(column )?"(?:[^"\\]|\\.)*"/g, (quoted, column) => (column ? quoted : '_'));
  return [unquoted, ...body].join('').replaceAll(/[^\s",]+/g, (word) => (/[\d@]/.test(word) ? '_' : word));
}

/** Those of the suspect fields that are null in every row. Stops reading as soon as there are none. */
export async function neverFilled(
  output: AsyncIterable<Buffer>,
  fields: string[],
  suspects: string[],
): Promise<string[]> {
  let empty = suspects;
  if (empty.length === 0) return [];
  for await (const block of output) {
    for (const { cells } of decodeBlock(block)) {
      empty = empty.filter((field) => hasNoValue(cells[fields.indexOf(field)]));
      if (empty.length === 0) return [];
    }
  }
  return empty;
}
