/**
 * A flat array of primitives in QuickJS's own binary format. The engine reads and writes that at about the speed of
 * copying memory, where its JSON takes longer than most scripts do. The format belongs to the engine's version.
 */
export type Primitive = string | number | boolean | null;

const [NULL, FALSE, TRUE, INT32, FLOAT64, STRING, ARRAY] = [1, 3, 4, 5, 6, 7, 9];
/** The format's version, no table of property names, and an array. */
const HEADER = Buffer.of(5, 0, ARRAY);
/** A tag, and a length or a number. */
const MAX_PREFIX_BYTES = 9;

/** Undefined if a value is not a primitive. */
export function writeValues(values: readonly unknown[]): Buffer | undefined {
  let size = HEADER.length + MAX_PREFIX_BYTES * (values.length + 1);
  for (const value of values) {
    if (typeof value === 'string') size += 2 * value.length;
    else if (typeof value === 'object' && value !== null) return undefined;
  }
  const bytes = Buffer.allocUnsafeSlow(size);
  let at = writeLength(bytes, HEADER.copy(bytes), values.length);
  for (const value of values) {
    if (typeof value === 'string') at = writeString(bytes, at, value);
    else if (typeof value === 'number') at = writeNumber(bytes, at, value);
    else bytes[at++] = value === null ? NULL : value ? TRUE : FALSE;
  }
  return bytes.subarray(0, at);
}

export function readValues(bytes: Buffer): Primitive[] {
  if (!HEADER.equals(bytes.subarray(0, HEADER.length))) throw new TypeError('This is not a list of values.');
  // Slicing one string is far cheaper than decoding many.
  const latin1 = bytes.toString('latin1');
  let at = HEADER.length;

  function length(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = bytes[at++]!;
      value |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return value;
    }
  }

  function value(): Primitive {
    const tag = bytes[at++];
    if (tag === STRING) {
      const size = length();
      return size & 1 ? bytes.toString('utf16le', at, (at += size - 1)) : latin1.slice(at, (at += size >> 1));
    }
    if (tag === INT32) {
      const zigzag = length();
      return (zigzag >>> 1) ^ -(zigzag & 1);
    }
    if (tag === FLOAT64) return bytes.readDoubleLE((at += 8) - 8);
    if (tag === TRUE || tag === FALSE) return tag === TRUE;
    if (tag === NULL) return null;
    throw new TypeError('This is not a list of values.');
  }

  const values: Primitive[] = [];
  for (let left = length(); left > 0; left--) values.push(value());
  return values;
}

// Each of these returns where the next value goes.

function writeLength(bytes: Buffer, at: number, length: number): number {
  for (; length > 0x7f; length >>>= 7) bytes[at++] = length | 0x80;
  bytes[at] = length;
  return at + 1;
}

function writeNumber(bytes: Buffer, at: number, value: number): number {
  const whole = Object.is(value, value | 0);
  bytes[at] = whole ? INT32 : FLOAT64;
  return whole ? writeLength(bytes, at + 1, ((value << 1) ^ (value >> 31)) >>> 0) : bytes.writeDoubleLE(value, at + 1);
}

/** The lowest bit of the length says whether a character takes two bytes. */
function writeString(bytes: Buffer, at: number, text: string): number {
  bytes[at] = STRING;
  const start = writeLength(bytes, at + 1, text.length << 1);
  let allBits = 0;
  for (let i = 0; i < text.length; i++) allBits |= bytes[start + i] = text.charCodeAt(i);
  if (allBits <= 0xff) return start + text.length;
  bytes[at + 1]! |= 1;
  return start + bytes.write(text, start, 'utf16le');
}
