import { createHash, type Hash } from 'node:crypto';
import { encodeCells } from './block';
import { BlockWriter } from './block-writer';
import { hasNoValue, type Cell } from './cell';
import { NONE } from './own-json';
import { ClueFinder, type Clues } from './values/clues';

export interface InputRecord {
  /** Where it starts, from 1. In a workbook, the row's number. */
  line: number;
  /** As the file has them, so there may be more or fewer than there are fields. */
  cells: Cell[];
  /** A quicker way to store the cells, for a record that has text for each field. */
  writeCells?(block: BlockWriter): void;
}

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
  /** Where the open block has `null` for a cell that its row lacks. The digest takes it as null, and then it becomes `none`. */
  private readonly lacking: number[] = [];
  private readonly sink = new BlockWriter(2 * BLOCK_BYTES);
  private readonly clueFinder: ClueFinder;
  private rows = 0;
  private rowsInBlocks = 0;

  constructor(private readonly table: { fields: string[]; records: AsyncIterable<InputRecord[]> }) {
    this.hash.update(JSON.stringify(table.fields));
    this.clueFinder = new ClueFinder(table.fields.length);
  }

  get clues(): Clues {
    return this.clueFinder.clues;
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
    sink.beginRow(++this.rows, record.line);
    if (record.writeCells) record.writeCells(sink);
    else {
      this.ragged ||= record.cells.length !== this.table.fields.length;
      this.writeCells(record.cells);
    }
    sink.endRow();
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
    this.clueFinder.add(block.data);
    [this.rowsInBlocks, this.sink.at] = [this.rows, 0];
    return block;
  }
}
