import { createHash, type Hash } from 'node:crypto';
import { encodeCells } from '#rows/block';
import { ByteSink, Char } from '#rows/bytes';
import { hasNoValue, type Cell } from '#rows/cell';
import { NONE } from '#rows/own-json';
import { PlainRow } from './grid/plain-rows';
import type { InputRecord, InputTable } from './core/table';

/** The rows from number `first` to `last`. */
interface NumberedBlock {
  first: number;
  last: number;
  data: Buffer;
}

const BLOCK_BYTES = 128 << 10;
const PAGE_BYTES = 4 << 20;
const NONE_BYTES = Buffer.from(NONE);

/** Numbers a table's records and encodes them as blocks. What it has seen is final once `pages` is exhausted. */
export class InputBlocks {
  /** Whether some row has more or fewer cells than there are fields. */
  ragged = false;
  private readonly hash = createHash('sha256');
  /** Hashes where the explicit nulls are. It exists only once some cell has no value. */
  private nulls: Hash | undefined;
  /** Where the open block has `null` for a cell that its row lacks. `hash` sees it like that. */
  private readonly lacking: number[] = [];
  private readonly sink = new ByteSink(2 * BLOCK_BYTES);
  private rows = 0;
  private rowsInBlocks = 0;

  constructor(private readonly table: InputTable) {
    this.hash.update(JSON.stringify(table.fields));
  }

  /** To be compared with `isSameInput`. */
  digest(): string {
    return this.hash.digest('hex') + (this.nulls ? `-${this.nulls.digest('hex')}` : '');
  }

  async *pages(signal: AbortSignal): AsyncGenerator<NumberedBlock[]> {
    const page: NumberedBlock[] = [];
    let bytes = 0;
    for await (const records of this.table.records) {
      signal.throwIfAborted();
      for (const record of records) {
        this.write(record);
        if (this.sink.at < BLOCK_BYTES) continue;
        bytes += this.sink.at;
        page.push(this.closeBlock());
        if (bytes < PAGE_BYTES) continue;
        yield page.splice(0);
        bytes = 0;
      }
    }
    yield [...page, this.closeBlock()];
  }

  private write(record: InputRecord): void {
    const { sink } = this;
    if (sink.at > 0) sink.byte(Char.Newline);
    sink.byte(Char.OpenBracket);
    sink.digits(++this.rows);
    sink.byte(Char.Comma);
    sink.digits(record.line);
    if (record instanceof PlainRow) record.stretch.writeCells(record.line, sink);
    else {
      this.ragged ||= record.cells.length !== this.table.fields.length;
      this.writeCells(record.cells);
    }
    sink.byte(Char.CloseBracket);
  }

  private writeCells(cells: Cell[]): void {
    const { sink } = this;
    let written = 0;
    for (let column = 0; column < cells.length; column++) {
      if (!hasNoValue(cells[column])) continue;
      if (written < column) sink.text(encodeCells(cells.slice(written, column)));
      written = column + 1;
      this.nulls ??= createHash('sha256');
      if (cells[column] === null) this.nulls.update(`${this.rows}:${column},`);
      else this.lacking.push(sink.at + 1);
      sink.latin1(',null');
    }
    sink.text(encodeCells(written > 0 ? cells.slice(written) : cells));
  }

  private closeBlock(): NumberedBlock {
    const block = { first: this.rowsInBlocks + 1, last: this.rows, data: Buffer.from(this.sink.written) };
    // Where blocks end must make no difference to the digest.
    if (block.data.length > 0) this.hash.update(block.data).update('\n');
    for (const at of this.lacking.splice(0)) block.data.set(NONE_BYTES, at);
    [this.rowsInBlocks, this.sink.at] = [this.rows, 0];
    return block;
  }
}
