import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { decodeRow, rowNumber, type EncodedRow } from '#rows/block';
import { cellText } from '#rows/cell';
import { RowMoves } from '../datasets/row-moves';
import { RowSet } from '../datasets/row-set';

export interface Version {
  fields: string[];
  total: number;
  /** From the first each time. */
  rows: () => AsyncIterable<EncodedRow[]>;
}

/** The same text for the same row. */
type Likeness = (row: EncodedRow, fields: string[]) => string;

/** Finds the rows of an input again in a later version of it, which has gained some and may have lost some. */
export async function findMoves(earlier: Version, later: Version): Promise<RowMoves> {
  // Rows keep their source lines from node to node, which tells equal ones apart. Through a file they do not.
  const inPlace = isDeepStrictEqual(earlier.fields, later.fields) ? afterNumber : lineAndValues;
  for (const likeness of [inPlace, values]) {
    const moves = await pairInOrder(earlier, later, likeness);
    if (moves.gone().next().done) return moves;
  }
  return pairInOrder(earlier, later, values, await missingFrom(later, earlier));
}

/** Pairs each earlier row, but for those that are skipped, with the next later row that is like it. */
async function pairInOrder(earlier: Version, later: Version, likeness: Likeness, skipped = new RowSet()) {
  const moves = new RowMoves(earlier.total);
  const candidates = described(later, likeness);
  for await (const { number, text } of described(earlier, likeness)) {
    if (skipped.has(number)) continue;
    let candidate = await candidates.next();
    while (!candidate.done && candidate.value.text !== text) candidate = await candidates.next();
    if (candidate.done) break;
    moves.set(number, candidate.value.number);
  }
  await candidates.return();
  return moves;
}

/** The earlier rows whose values no later row has. Only this takes memory for each row, and it is seldom needed. */
async function missingFrom(later: Version, earlier: Version): Promise<RowSet> {
  const fingerprint: Likeness = (row, fields) => hash('sha1', values(row, fields), 'base64');
  const counts = new Map<string, number>();
  for await (const { text } of described(later, fingerprint)) counts.set(text, (counts.get(text) ?? 0) + 1);
  const missing = new RowSet();
  for await (const { number, text } of described(earlier, fingerprint)) {
    const count = counts.get(text);
    if (count) counts.set(text, count - 1);
    else missing.add(number);
  }
  return missing;
}

async function* described({ rows, fields }: Version, likeness: Likeness) {
  for await (const page of rows())
    for (const row of page) yield { number: rowNumber(row), text: likeness(row, fields) };
}

function afterNumber(row: EncodedRow): string {
  return row.slice(row.indexOf(','));
}

function lineAndValues(row: EncodedRow, fields: string[]): string {
  return decodeRow(row).line + values(row, fields);
}

/** By name and without the empty ones, since a new row may have brought new columns. */
function values(row: EncodedRow, fields: string[]): string {
  const named = decodeRow(row).cells.flatMap((cell, at) => (cellText(cell) ? `${fields[at]}\0${cellText(cell)}` : []));
  return JSON.stringify(named.sort());
}
