import type { ResultPart } from '#contracts/batch_processor';
import { newId } from '#platform/ids';
import { encodeInPlaceOf, joinBlock, type EncodedRow, type Row } from '#rows/block';
import { encodeResult, resultOfRows, type ResultNote } from '#rows/result';
import type { OutputRows } from '../targets/target';

const PART_CHARS = 256 << 10;

/**
 * The result of one input row, while its output rows arrive. A long one is sent ahead in parts, so that it takes no more
 * memory than a short one. Those count for nothing until the finished result names them.
 */
export class GrowingResult {
  private rows: EncodedRow[] = [];
  private chars = 0;
  private sentRows = 0;
  private dataset = '';

  constructor(
    private readonly input: Row,
    private readonly send: (part: ResultPart) => void,
  ) {}

  add(rows: OutputRows): void {
    for (const cells of rows) {
      // A part leaves only when another row follows it, so a single large row is an ordinary result.
      if (this.chars >= PART_CHARS) this.sendPart();
      const row = encodeInPlaceOf(this.input, cells);
      this.rows.push(row);
      this.chars += row.length;
    }
  }

  /** `note` is kept if there are no rows at all. */
  finish(rows: OutputRows, note?: ResultNote): EncodedRow {
    const { number, line } = this.input;
    this.add(rows);
    if (!this.dataset)
      return this.rows.length > 0 ? resultOfRows(this.rows) : encodeResult({ number, line, rows: [], note });
    this.sendPart();
    return encodeResult({ number, line, rows: [], note: { storedIn: this.dataset } });
  }

  private sendPart(): void {
    const first = this.sentRows + 1;
    this.dataset ||= newId();
    this.sentRows += this.rows.length;
    this.send({
      dataset: this.dataset,
      row: this.input.number,
      first,
      last: this.sentRows,
      block: joinBlock(this.rows),
    });
    [this.rows, this.chars] = [[], 0];
  }
}
