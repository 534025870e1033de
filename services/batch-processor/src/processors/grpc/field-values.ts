import { type DescEnum, type DescMessage, type JsonValue, ScalarType } from '@bufbuild/protobuf';
import { type Cell, cellText } from '#rows/cell';
import { isBlank, parseJsonCell } from '../../mapping/json-types';
import type { Source } from '../../mapping/source';
import { fold, listed } from '#rows/names';
import { type Readers, ValueError } from '#rows/values/readers';
import type { TypedColumn } from '#rows/values/survey';
import { quoted } from '#rows/values/value-error';
import { isBase64 } from './base64';
import { durationJson } from './duration';
import type { FieldType } from './field-types';

/** A cell in protobuf's JSON mapping, or undefined to leave the field unset. @throws ValueError */
export type Convert = (cell: Cell) => JsonValue | undefined;

type ReadersOf = (kind?: TypedColumn['kind']) => Readers;

export function converterFor(type: FieldType, readersOf: ReadersOf): Convert {
  if (type.kind === 'scalar' && type.scalar === ScalarType.STRING) return (cell) => cellText(cell) || undefined;
  if (type.kind === 'free') return (cell) => (cellText(cell) === '' ? undefined : asItIs(cell));
  const convert = typedConverter(type, readersOf);
  return (cell) => (isBlank(cell) ? undefined : convert(cell));
}

/** The source as a field of this type must read it: with its cells escaped, if the field parses it as JSON. */
export function sourceFor(type: FieldType, field: string, source: Source): Source {
  if (type.kind === 'scalar' || type.kind === 'enum' || type.kind === 'free') return source;
  return source.asJson(field, type.kind === 'message' && type.message.typeName === 'google.protobuf.Value');
}

function typedConverter(type: FieldType, readersOf: ReadersOf): Convert {
  if (type.kind === 'scalar') return scalarConverter(type.scalar, readersOf);
  if (type.kind === 'enum') return enumConverter(type.enum);
  return type.kind === 'message' ? messageConverter(type.message, readersOf) : json;
}

function scalarConverter(scalar: ScalarType, readersOf: ReadersOf): Convert {
  switch (scalar) {
    case ScalarType.BOOL: {
      const readers = readersOf();
      return (cell) => readers.boolean(cell);
    }
    case ScalarType.BYTES:
      return base64;
    case ScalarType.FLOAT:
    case ScalarType.DOUBLE:
      return realConverter(scalar, readersOf('real'));
    default:
      return integerConverter(ScalarType[scalar].toLowerCase(), readersOf('integer'));
  }
}

function integerConverter(typeName: string, readers: Readers): Convert {
  const bits = typeName.endsWith('64') ? 64n : 32n;
  const min = /^(uint|fixed)/.test(typeName) ? 0n : -(2n ** (bits - 1n));
  const max = min + 2n ** bits - 1n;
  const toJson = bits === 64n ? String : Number;
  return (cell) => {
    const value = readers.integer(cell);
    if (value >= min && value <= max) return toJson(value);
    throw new ValueError(`${quoted(cell)} is outside the range of ${typeName}, ${min} to ${max}.`);
  };
}

function realConverter(scalar: ScalarType, readers: Readers): Convert {
  return (cell) => {
    const value = readers.real(cell);
    if (!Number.isFinite(value)) return String(value);
    if (scalar === ScalarType.DOUBLE || Number.isFinite(Math.fround(value))) return value;
    throw new ValueError(`${quoted(cell)} is too large for a float.`);
  };
}

function base64(cell: Cell): string {
  const text = cellText(cell).trim();
  if (isBase64(text)) return text;
  throw new ValueError(`${quoted(text)} is not base64.`);
}

function enumConverter({ name: enumName, values, open }: DescEnum): Convert {
  const exact = new Map(values.map(({ name }) => [name, name]));
  const folded = new Map(values.map(({ name }) => [fold(name), name]));
  const names = [...exact.keys()];
  const prefixes = ['', fold(enumName), fold(sharedPrefix(names))];
  return (cell) => {
    const text = cellText(cell).trim();
    if (/^-?\d+$/.test(text)) {
      const number = Number(text);
      const known = values.find((value) => value.number === number);
      if (known) return known.name;
      // An open enum is made to carry the values of a newer schema.
      if (open && number === (number | 0)) return number;
    } else {
      const name = exact.get(text) ?? prefixes.map((prefix) => folded.get(prefix + fold(text))).find(Boolean);
      if (name) return name;
    }
    throw new ValueError(`${quoted(text)} is not one of ${listed(names)}.`);
  };
}

/** The whole words that all names start with, which need not be the enum's own name. */
function sharedPrefix([first = '', ...others]: readonly string[]): string {
  let prefix = first.replace(/[^_]*$/, '');
  while (others.some((name) => !name.startsWith(prefix))) prefix = prefix.replace(/[^_]*_$/, '');
  return prefix;
}

function messageConverter(message: DescMessage, readersOf: ReadersOf): Convert {
  switch (message.typeName) {
    case 'google.protobuf.Timestamp': {
      const readers = readersOf('instant');
      return (cell) => readers.instant(cell);
    }
    case 'google.type.Date': {
      const readers = readersOf('date');
      return (cell) => (cellText(cell).trimStart().startsWith('{') ? json(cell) : { ...readers.date(cell) });
    }
    case 'google.protobuf.Duration':
      return (cell) => durationJson(cellText(cell));
    case 'google.protobuf.FieldMask':
      return cellText;
    case 'google.protobuf.Value':
      return jsonOrText;
    default:
      return json;
  }
}

function json(cell: Cell): JsonValue {
  return parseJsonCell(cell, exactNumber) as JsonValue;
}

// The JSON mapping takes a 64-bit integer as a string, which no double has rounded.
function exactNumber(text: string): number | string {
  const digits = /^(-?\d+)(\.0+)?$/.exec(text)?.[1];
  return digits && !Number.isSafeInteger(Number(digits)) ? digits : Number(text);
}

function jsonOrText(cell: Cell): JsonValue {
  try {
    return json(cell);
  } catch {
    return cellText(cell);
  }
}

function asItIs(cell: Cell): JsonValue | undefined {
  return typeof cell === 'object' ? json(cell) : cell;
}
