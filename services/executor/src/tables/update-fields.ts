import type { Binding } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { hasSideEffects, isCopy, kindOf } from '#job/kinds/kinds';
import { decodeRow, encodeRow, type EncodedRow } from '#rows/block';
import { RowCursor } from '../datasets/row-cursor';
import type { Destination, FieldOrigin, Results } from './loading/load';

/**
 * Gives a destination its results. An update also learns where each field comes from, and gets the input's columns
 * beside them, since its key and its `unchanged` columns need not be among the output's fields.
 */
export function withResults(
  destination: Destination,
  { fields, rows, blocks }: Results & Pick<Destination, 'blocks'>,
  { job, binding }: { job: Job; binding: Binding },
  input: Required<Results> & { total: number },
): Destination {
  if (!destination.update || !rows || fields.length === 0) return { ...destination, fields, rows, blocks };
  const isDefault = !job.output?.fields.length && (hasSideEffects(job) || isCopy(job));
  const origins = fields.map((field, at): FieldOrigin => {
    if (!hasSideEffects(job) || (binding.outputColumns[at] ?? -1) >= 0) {
      return isDefault
        ? { name: field, from: isCopy(job) ? 'chosen' : 'input' }
        : { name: field.replace(/^input\./, ''), from: 'chosen' };
    }
    const name = field.replace(/^(reply\.)+/, '');
    const entry = job.output?.fields[at];
    const isPicked = entry !== undefined && entry !== name;
    // A query most likely read the table's own values, but a file's may be new to it.
    const mayEcho = !isPicked || Boolean(job.input?.query);
    return {
      name,
      from: 'reply',
      isPicked,
      echoes: mayEcho ? (Object.hasOwn(job.mapping, name) && job.mapping[name]) || name : undefined,
      unsetName: Object.hasOwn(binding.unsetNames, field) ? binding.unsetNames[field] : undefined,
    };
  });
  const added = isDefault ? [] : input.fields;
  const update = {
    ...destination.update,
    origins: [...origins, ...added.map((name): FieldOrigin => ({ name, from: 'input' }))],
    openEnded: binding.openEnded,
    emptyIsUnset: kindOf(job).emptyIsUnset,
  };
  return {
    ...destination,
    update,
    fields: [...fields, ...added.map((name) => `input.${name}`)],
    rows: isDefault ? rows : () => besideInput(rows(), fields.length, new RowCursor(input.rows()), input.total),
  };
}

/** A row that a script's `drain` routed is numbered past the input's, and gets none of its cells. */
async function* besideInput(results: AsyncIterable<EncodedRow[]>, width: number, input: RowCursor, total: number) {
  for await (const rows of results) {
    const joined: EncodedRow[] = [];
    for (const row of rows.map(decodeRow)) {
      const source = row.number <= total ? await input.seek(row.number) : undefined;
      row.cells.length = width;
      joined.push(encodeRow({ ...row, cells: [...row.cells, ...(source?.cells ?? [])] }));
    }
    yield joined;
  }
}
