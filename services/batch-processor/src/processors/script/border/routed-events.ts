import type { Place } from '#rows/block';
import type { BlockWriter } from '#rows/block-writer';
import type { Cell } from '#rows/cell';
import { parseOwnJson } from '#rows/own-json';
import { ByteSource } from '#rows/bytes';
import { isWrittenNull } from '../passed-blanks';
import type { Routed } from '../routing';
import { keyCode, NotFlat, readHeader, readPrimitive, Tag, type Primitive } from './engine-values';

const NO_KEY = 0;

/** Reads what `Guest.flush` has handed over. Every method throws NotFlat if a routed row holds an object. */
export class RoutedEvents {
  /** The part that is being read, and its keys. */
  private source = new ByteSource(Buffer.of());
  private keys: string[] = [];
  /** How that part refers to the fields of the main output. */
  private codes: number[] = [];
  /** The index of the input row that routed the next one. Undefined after the last. */
  private row: number | undefined;

  constructor(private readonly parts: Buffer[]) {
    if (parts.some(({ length }) => length === 0)) throw new NotFlat();
    this.advance();
  }

  /** Takes all that an input row has routed. */
  take(row: number): Routed[] {
    const routed = [];
    for (; this.row === row; this.advance()) {
      const route = readPrimitive(this.source) as string;
      routed.push({
        route,
        ...(this.skip(Tag.Object) ? this.object() : fromJson(readPrimitive(this.source) as string)),
      });
    }
    return routed;
  }

  /**
   * The short cut for an input row that has routed a single row, to the main output and with just its fields: writes
   * its result. For any other it returns false, and has taken and written nothing.
   */
  copyOnlyRow(row: number, fields: readonly string[], place: Place, sink: BlockWriter, takesNulls: boolean): boolean {
    if (this.row !== row || fields.length === 0) return false;
    if (this.codes.length < fields.length) this.codes = this.codesOf(fields);
    const taken = this.source.at;
    const written = sink.at;
    sink.beginRow(place.number, place.line);
    const isCopied = readPrimitive(this.source) === '' && this.copyObject(this.codes, sink, takesNulls);
    sink.endRow();
    // `advance` drops a part that is spent, after which the reading could not be undone.
    if (isCopied && !this.isPartSpent && this.advance() !== row) return true;
    [this.row, this.source.at, sink.at] = [row, taken, written];
    return false;
  }

  private codesOf(fields: readonly string[]): number[] {
    const codes = new Map(this.keys.map((key, index) => [key, keyCode(index)]));
    return fields.map((field) => codes.get(field) ?? NO_KEY);
  }

  private get isPartSpent(): boolean {
    return this.source.at >= this.source.bytes.length;
  }

  private advance(): number | undefined {
    while (this.isPartSpent) {
      const part = this.parts.shift();
      if (!part) return (this.row = undefined);
      this.source = new ByteSource(part);
      [this.keys, this.codes] = [readHeader(this.source).keys, []];
    }
    return (this.row = readPrimitive(this.source) as number);
  }

  private skip(tag: Tag): boolean {
    if ((this.source.bytes[this.source.at] as Tag) !== tag) return false;
    this.source.at++;
    return true;
  }

  private object(): Omit<Routed, 'route'> {
    const keys: string[] = [];
    const cells: Cell[] = [];
    for (let left = this.source.varint(); left > 0; left--) {
      const code = this.source.varint();
      const cell = readPrimitive(this.source);
      if (cell === undefined) continue;
      keys.push(code & 1 ? String(code >>> 1) : this.keys[code / 2 - 1]!);
      cells.push(cell);
    }
    return { keys, cells };
  }

  private copyObject(codes: readonly number[], sink: BlockWriter, takesNulls: boolean): boolean {
    const { source } = this;
    if (!this.skip(Tag.Object) || source.varint() !== codes.length) return false;
    for (const code of codes) {
      if (source.varint() !== code) return false;
      const taken = source.at;
      const written = sink.at;
      if (this.copyPlainText(sink)) continue;
      source.at = taken;
      sink.at = written;
      const given = readPrimitive(source);
      const cell = isWrittenNull(given) ? null : given;
      if (cell === null && !takesNulls) return false;
      sink.cell(cell);
    }
    return true;
  }

  private copyPlainText(sink: BlockWriter): boolean {
    const { source } = this;
    if (!this.skip(Tag.String)) return false;
    const size = source.varint();
    return !(size & 1) && sink.plainText(source, source.at + size / 2);
  }
}

function fromJson(json: string): Omit<Routed, 'route'> {
  const row = parseOwnJson(json) as Record<string, Primitive | object>;
  const cells = Object.values(row).map((it) => (typeof it === 'object' && it ? { json: JSON.stringify(it) } : it));
  return { keys: Object.keys(row), cells };
}
