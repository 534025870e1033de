/** The bytes that matter in a block of rows. */
export const Char = {
  Newline: 0x0a,
  Return: 0x0d,
  Space: 0x20,
  Quote: 0x22,
  OpenParenthesis: 0x28,
  Plus: 0x2b,
  Comma: 0x2c,
  Minus: 0x2d,
  Zero: 0x30,
  Nine: 0x39,
  Equals: 0x3d,
  At: 0x40,
  OpenBracket: 0x5b,
  Backslash: 0x5c,
  CloseBracket: 0x5d,
  N: 0x6e,
  OpenBrace: 0x7b,
  Bar: 0x7c,
  CloseBrace: 0x7d,
} as const;

const MAX_INT32 = 2 ** 31 - 1;

// For testing four bytes at once. Each test sets the high bit of the bytes that it finds.
const EACH = 0x01010101;
const HIGH_BITS = (0x80 * EACH) | 0;
const SPACES = Char.Space * EACH;
const QUOTES = Char.Quote * EACH;
const BACKSLASHES = Char.Backslash * EACH;

/** Bytes that are read from the front. */
export class ByteSource {
  readonly view: DataView;

  constructor(
    readonly bytes: Buffer,
    public at = 0,
  ) {
    this.view = viewOf(bytes);
  }

  byte(): number {
    return this.bytes[this.at++]!;
  }

  /** Takes the next byte if it is this one. */
  skip(byte: number): boolean {
    if (this.at >= this.bytes.length || this.bytes[this.at] !== byte) return false;
    this.at++;
    return true;
  }

  varint(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }
}

/** Bytes that are written at the end. Setting `at` back takes back what was written since. */
export class ByteSink {
  at = 0;
  bytes: Buffer;
  private view: DataView;

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size);
    this.view = viewOf(this.bytes);
  }

  get written(): Buffer {
    return this.bytes.subarray(0, this.at);
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.at++] = value;
  }

  varint(value: number): void {
    for (; value > 0x7f; value >>>= 7) this.byte(value | 0x80);
    this.byte(value);
  }

  /** A whole number from 0 up, in decimal. */
  digits(value: number): void {
    let count = 1;
    for (let limit = 10; limit <= value; limit *= 10) count++;
    this.reserve(count);
    const { bytes, at } = this;
    for (let place = at + count - 1; place >= at; place--) {
      const rest = value <= MAX_INT32 ? ((value | 0) / 10) | 0 : Math.floor(value / 10);
      bytes[place] = Char.Zero + (value - 10 * rest);
      value = rest;
    }
    this.at += count;
  }

  /** Leaves room for a varint that is not known yet, and returns its place for `fillVarint`. */
  deferVarint(): number {
    this.reserve(4);
    return (this.at += 4) - 4;
  }

  fillVarint(place: number, value: number): void {
    const septets = (value & 0x7f) | ((value << 1) & 0x7f00) | ((value << 2) & 0x7f0000) | ((value << 3) & 0x7f000000);
    this.view.setInt32(place, septets | 0x808080, true);
  }

  double(value: number): void {
    this.reserve(8);
    this.at = this.bytes.writeDoubleLE(value, this.at);
  }

  text(text: string, encoding: 'utf8' | 'utf16le' = 'utf8'): void {
    this.reserve(3 * text.length);
    this.at += this.bytes.write(text, this.at, encoding);
  }

  /** For a short text, this is quicker than a call into Node. */
  latin1(text: string): void {
    this.reserve(text.length);
    for (let i = 0; i < text.length; i++) this.bytes[this.at++] = text.charCodeAt(i);
  }

  /** For the bytes of one row, this is quicker than a call into Node. */
  copy(source: ByteSink, from: number, end: number): void {
    this.reserve(end - from);
    const { bytes, view } = this;
    let to = this.at;
    for (; from + 4 <= end; from += 4, to += 4) view.setInt32(to, source.view.getInt32(from, true), true);
    while (from < end) bytes[to++] = source.bytes[from++]!;
    this.at = to;
  }

  /** Takes bytes for as long as they are plain, up to `end`. Plain is ASCII that a JSON string holds as it is. */
  copyPlain(source: ByteSource, end: number): void {
    let from = source.at;
    this.reserve(end - from);
    const { bytes, view } = this;
    let to = this.at;
    for (; from + 4 <= end; from += 4, to += 4) {
      const four = source.view.getInt32(from, true);
      if ((escapes(four) | four) & HIGH_BITS) break;
      view.setInt32(to, four, true);
    }
    while (from < end && source.bytes[from]! < 0x80 && !isEscaped(source.bytes[from]!))
      bytes[to++] = source.bytes[from++]!;
    source.at = from;
    this.at = to;
  }

  /** Takes bytes up to the first that a JSON string would escape, or the ASCII character `stop`. */
  copyUnescaped(source: ByteSource, stop: number): void {
    const { length } = source.bytes;
    let from = source.at;
    this.reserve(length - from);
    const { bytes, view } = this;
    let to = this.at;
    for (const stops = stop * EACH; from + 4 <= length; from += 4, to += 4) {
      const four = source.view.getInt32(from, true);
      if ((escapes(four) | matches(four, stops)) & ~four & HIGH_BITS) break;
      view.setInt32(to, four, true);
    }
    for (; from < length; from++) {
      const byte = source.bytes[from]!;
      if (isEscaped(byte) || byte === stop) break;
      bytes[to++] = byte;
    }
    source.at = from;
    this.at = to;
  }

  private reserve(count: number): void {
    if (this.at + count <= this.bytes.length) return;
    this.bytes = Buffer.concat([this.written], 2 * (this.at + count));
    this.view = viewOf(this.bytes);
  }
}

function isEscaped(byte: number): boolean {
  return byte < Char.Space || byte === Char.Quote || byte === Char.Backslash;
}

function escapes(four: number): number {
  return (four - SPACES) | matches(four, QUOTES) | matches(four, BACKSLASHES);
}

function matches(four: number, wanted: number): number {
  return (four ^ wanted) - EACH;
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}
