const [SPACE, QUOTE, BACKSLASH] = [0x20, 0x22, 0x5c];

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
  private bytes: Buffer;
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

  /** Takes bytes for as long as they are plain, up to `end`. Plain is ASCII that a JSON string holds as it is. */
  copyPlain(source: ByteSource, end: number): void {
    let from = source.at;
    this.reserve(end - from);
    const { bytes, view } = this;
    let to = this.at;
    for (; from + 4 <= end; from += 4, to += 4) {
      const four = source.view.getInt32(from, true);
      if (!arePlain(four)) break;
      view.setInt32(to, four, true);
    }
    while (from < end && isPlain(source.bytes[from]!)) bytes[to++] = source.bytes[from++]!;
    source.at = from;
    this.at = to;
  }

  private reserve(count: number): void {
    if (this.at + count <= this.bytes.length) return;
    this.bytes = Buffer.concat([this.written], 2 * (this.at + count));
    this.view = viewOf(this.bytes);
  }
}

function isPlain(byte: number): boolean {
  return byte >= SPACE && byte < 0x80 && byte !== QUOTE && byte !== BACKSLASH;
}

/** `isPlain` for four bytes at once: each term sets the high bit of a byte that fails one of its tests. */
function arePlain(four: number): boolean {
  const failing = four | (four - 0x20202020) | ((four ^ 0x22222222) - 0x01010101) | ((four ^ 0x5c5c5c5c) - 0x01010101);
  return (failing & 0x80808080) === 0;
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}
