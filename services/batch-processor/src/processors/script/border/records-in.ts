import { BlockScanner } from '#rows/block-scanner';
import { ByteSink, Char } from '#rows/bytes';
import type { RowBytes } from '#rows/row-bytes';
import { RowError } from '../../../targets/target';
import type { RecordTypes } from '../record-types';
import { keyCode, Tag, writeHeader, writePrimitive, type Primitive } from './engine-values';

export interface Records {
  /** What `Guest.consume` takes, in the engine's format. */
  bytes: Buffer;
  /** The rows that fit no record type, by their index. */
  unfit: Map<number, RowError>;
}

/** Turns rows into the objects that a script consumes. */
export class RecordEncoder {
  private readonly keys: string[];
  /** For each record shape, the codes of its fields. */
  private readonly codes: number[][];

  constructor(private readonly types: RecordTypes) {
    this.keys = types.shapes.flatMap(({ fields }) => fields.map(({ name }) => name));
    let index = 0;
    this.codes = types.shapes.map(({ fields }) => fields.map(() => keyCode(index++)));
  }

  encode(rows: RowBytes): Records {
    const sink = new ByteSink(2 * rows.startOf(rows.length));
    const row = new BlockScanner(rows.bytes);
    const unfit = new Map<number, RowError>();
    const { convertsNothing } = this.types;
    writeHeader(sink, this.keys, rows.length);
    for (let index = 0; index < rows.length; index++) {
      const before = sink.at;
      row.nextRow();
      if (convertsNothing && this.copy(row, rows.endOf(index), sink)) continue;
      sink.at = before;
      try {
        this.write(this.types.convert(row.decode().cells), sink);
      } catch (error) {
        if (!(error instanceof RowError)) throw error;
        unfit.set(index, error);
        writePrimitive(sink, '');
      }
    }
    return { bytes: sink.written, unfit };
  }

  /** The short cut for a row that has text with no escapes in each column. Says whether it is one. */
  private copy(row: BlockScanner, end: number, sink: ByteSink): boolean {
    const codes = this.codes[0]!;
    sink.byte(Tag.Object);
    sink.varint(codes.length);
    for (const code of codes) {
      if (!row.enterText()) return false;
      sink.varint(code);
      const written = sink.at;
      sink.byte(Tag.String);
      const length = sink.deferVarint();
      const start = row.at;
      sink.copyPlain(row, end);
      sink.fillVarint(length, 2 * (row.at - start));
      if (row.leaveText()) continue;
      // Only this cell is decoded, since the engine holds what is not ASCII in another encoding.
      sink.copyUnescaped(row, Char.Quote);
      sink.at = written;
      writePrimitive(sink, row.bytes.toString('utf8', start, row.at));
      if (!row.leaveText()) return false;
    }
    return !row.hasCell;
  }

  private write([shape, ...values]: unknown[], sink: ByteSink): void {
    if (!values.every(isPrimitive)) {
      const { fields } = this.types.shapes[shape as number]!;
      return writePrimitive(sink, JSON.stringify(Object.fromEntries(fields.map(({ name }, i) => [name, values[i]]))));
    }
    sink.byte(Tag.Object);
    sink.varint(values.length);
    this.codes[shape as number]!.forEach((code, i) => {
      sink.varint(code);
      writePrimitive(sink, values[i]!);
    });
  }
}

function isPrimitive(value: unknown): value is Primitive {
  return typeof value !== 'object' || value === null;
}
