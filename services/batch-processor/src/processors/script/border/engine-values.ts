// QuickJS's own binary format, as far as flat rows need it. The engine reads and writes that at about the speed of
// copying memory, where its JSON takes longer than most scripts do. The format belongs to the engine's version.
import type { ByteSink, ByteSource } from '#rows/bytes';

export type Primitive = string | number | boolean | null;

const VERSION = 5;
export const enum Tag {
  Null = 1,
  Undefined,
  False,
  True,
  Int32,
  Float64,
  String,
  Object,
  Array,
}

/** Thrown on meeting anything that is not a primitive where one is expected. */
export class NotFlat extends Error {}

/** How objects refer to the key at this index of the header. An odd code is an integer key, times two, plus one. */
export function keyCode(index: number): number {
  return 2 * (index + 1);
}

/** Starts a message that is one array, whose objects have these keys. */
export function writeHeader(sink: ByteSink, keys: readonly string[], length: number): void {
  sink.byte(VERSION);
  sink.varint(keys.length);
  for (const key of keys) writeText(sink, key);
  sink.byte(Tag.Array);
  sink.varint(length);
}

export function readHeader(source: ByteSource): { keys: string[]; length: number } {
  if (source.byte() !== VERSION) throw new TypeError('The engine has written another version of its format.');
  const keys = Array.from({ length: source.varint() }, () => readText(source));
  source.at++;
  return { keys, length: source.varint() };
}

export function writePrimitive(sink: ByteSink, value: Primitive): void {
  if (typeof value === 'string') {
    sink.byte(Tag.String);
    writeText(sink, value);
  } else if (typeof value !== 'number') {
    sink.byte(value === null ? Tag.Null : value ? Tag.True : Tag.False);
  } else if (Object.is(value, value | 0)) {
    sink.byte(Tag.Int32);
    sink.varint(((value << 1) ^ (value >> 31)) >>> 0);
  } else {
    sink.byte(Tag.Float64);
    sink.double(value);
  }
}

/** @throws NotFlat */
export function readPrimitive(source: ByteSource): Primitive | undefined {
  switch (source.byte() as Tag) {
    case Tag.String:
      return readText(source);
    case Tag.Int32: {
      const zigzag = source.varint();
      return (zigzag >>> 1) ^ -(zigzag & 1);
    }
    case Tag.Float64:
      return source.view.getFloat64((source.at += 8) - 8, true);
    case Tag.True:
      return true;
    case Tag.False:
      return false;
    case Tag.Null:
      return null;
    case Tag.Undefined:
      return undefined;
    default:
      throw new NotFlat();
  }
}

/** The lowest bit of the length says whether a character takes two bytes. */
function writeText(sink: ByteSink, text: string): void {
  const isWide = /[\u0100-\uffff]/.test(text);
  sink.varint(2 * text.length + Number(isWide));
  if (isWide) sink.text(text, 'utf16le');
  else sink.latin1(text);
}

function readText(source: ByteSource): string {
  const size = source.varint();
  if (size === 0) return '';
  const { bytes, at } = source;
  return size & 1
    ? bytes.toString('utf16le', at, (source.at += size - 1))
    : bytes.toString('latin1', at, (source.at += size >> 1));
}
