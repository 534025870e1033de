import type { SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import type { Layout_ColumnType } from '#contracts/dataset';
import { cellOf, numberCell, type Cell } from '#rows/cell';
import { parseExactJson } from '#rows/exact-json';
import { decimalText } from './decimals';
import { clockText, dateText, NANOS_IN, timestampText } from './times';

/** How the stored values of one physical column become cells. The library's own conversions lose digits. */
export interface LeafReader {
  /** Undefined for text. */
  type?: Layout_ColumnType;
  cellOf(stored: never): Cell;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const buffered = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

const AS_TEXT: LeafReader = { cellOf: (bytes: Uint8Array) => utf8.decode(bytes) };
export const AS_UTF8: LeafReader = { ...AS_TEXT, type: 'UTF8_BYTES' };
export const AS_BASE64: LeafReader = {
  type: 'BASE64_BYTES',
  cellOf: (bytes: Uint8Array) => buffered(bytes).toString('base64'),
};

/** The name of the element's logical type, whether the file gives it in the current way or the older one. */
export function annotationOf({ logical_type, converted_type }: SchemaElement): string | undefined {
  return logical_type ? (logical_type.type ?? 'a type newer than rowcall') : converted_type;
}

/** Undefined for a type that cannot be read. Bytes with no annotation are for the caller to decide. */
export function leafReader(element: SchemaElement): LeafReader | undefined {
  const { type, logical_type: logical } = element;
  const annotation = annotationOf(element) ?? type;
  const unit = logical && 'unit' in logical ? logical.unit : annotation?.endsWith('_MILLIS') ? 'MILLIS' : 'MICROS';
  const isUnsigned = logical?.type === 'INTEGER' ? !logical.isSigned : annotation?.startsWith('UINT');
  if (/^(INTEGER|U?INT_\d+|INT32|INT64)$/.test(annotation ?? '')) {
    if (type === 'INT32') return { type: 'INTEGER', cellOf: (value: number) => (isUnsigned ? value >>> 0 : value) };
    return {
      type: 'INTEGER',
      cellOf: (value: bigint) => numberCell(String(isUnsigned ? BigInt.asUintN(64, value) : value)),
    };
  }
  switch (annotation) {
    case 'BOOLEAN':
      return { type: 'BOOLEAN', cellOf: (value: boolean) => value };
    case 'DOUBLE':
      return { type: 'REAL', cellOf: realCell };
    case 'FLOAT':
      return { type: 'REAL', cellOf: (value: number) => realCell(shortestFloat(value)) };
    case 'FLOAT16':
      return { type: 'REAL', cellOf: (bytes: Uint8Array) => realCell(parseFloat16(bytes)!) };
    case 'DECIMAL': {
      const scale = (logical?.type === 'DECIMAL' ? logical.scale : element.scale) ?? 0;
      return {
        type: 'DECIMAL',
        cellOf: (value: Uint8Array | bigint | number) => numberCell(decimalText({ units: integerOf(value), scale })),
      };
    }
    case 'DATE':
      return { type: 'DATE', cellOf: dateText };
    case 'TIME':
    case 'TIME_MILLIS':
    case 'TIME_MICROS':
      return { type: 'TIME', cellOf: (value: bigint | number) => clockText(BigInt(value) * NANOS_IN[unit]) };
    case 'INT96':
      return { type: 'TIMESTAMP', cellOf: timestampText };
    case 'TIMESTAMP':
    case 'TIMESTAMP_MILLIS':
    case 'TIMESTAMP_MICROS': {
      const zone = logical?.type === 'TIMESTAMP' && !logical.isAdjustedToUTC ? '' : 'Z';
      return {
        type: zone ? 'INSTANT' : 'TIMESTAMP',
        cellOf: (value: bigint) => timestampText(value * NANOS_IN[unit]) + zone,
      };
    }
    case 'JSON':
      return { type: 'JSON', cellOf: (bytes: Uint8Array) => cellOf(parseExactJson(utf8.decode(bytes))) };
    case 'UUID':
      return {
        type: 'UUID',
        cellOf: (bytes: Uint8Array) =>
          buffered(bytes)
            .toString('hex')
            .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
      };
    case 'STRING':
    case 'UTF8':
    case 'ENUM':
    case 'NULL':
      return AS_TEXT;
    default:
      return undefined;
  }
}

/** JSON has no NaN or infinity, so those are text, as in protobuf's JSON. */
function realCell(value: number): Cell {
  if (Object.is(value, -0)) return { json: '-0' };
  return Number.isFinite(value) ? value : String(value);
}

/** 1.1, where the 32-bit number as a double is 1.100000023841858. */
function shortestFloat(value: number): number {
  for (let digits = 6; digits <= 9 && value !== 0; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/** Bytes are big-endian two's complement. */
function integerOf(value: Uint8Array | bigint | number): bigint {
  if (typeof value !== 'object') return BigInt(value);
  return BigInt.asIntN(value.length * 8, BigInt(`0x0${buffered(value).toString('hex')}`));
}
