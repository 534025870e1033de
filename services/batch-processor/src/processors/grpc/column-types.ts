import { ScalarType } from '@bufbuild/protobuf';
import { isWrapperDesc } from '@bufbuild/protobuf/wkt';
import type { Layout_ColumnType } from '#contracts/dataset';
import type { FieldType } from './field-types';

const WRITTEN_AS_TEXT = ['google.protobuf.Duration', 'google.protobuf.FieldMask'];

/** The type of an output column that a reply's field fills. Undefined for text, and where only the values can tell. */
export function columnTypeOf(type: FieldType): Layout_ColumnType | undefined {
  if (type.kind === 'scalar') return ofScalar(type.scalar);
  if (type.kind === 'enum' || type.kind === 'free') return undefined;
  if (type.kind !== 'message') return 'JSON';
  const { message } = type;
  const { typeName } = message;
  if (isWrapperDesc(message)) return ofScalar(message.fields[0].scalar);
  if (typeName === 'google.protobuf.Timestamp') return 'INSTANT';
  return typeName === 'google.protobuf.Value' || WRITTEN_AS_TEXT.includes(typeName) ? undefined : 'JSON';
}

/** An enum that was not set reads as its first value. That is a real one, unless its name says otherwise. */
export function unsetNameOf(type: FieldType): string | undefined {
  const name = type.kind === 'enum' ? type.enum.values[0]!.name : '';
  return /(^|_)(UNSPECIFIED|UNKNOWN|UNSET)$/i.test(name) ? name : undefined;
}

function ofScalar(scalar: ScalarType): Layout_ColumnType | undefined {
  if (scalar === ScalarType.STRING) return undefined;
  if (scalar === ScalarType.BYTES) return 'BASE64_BYTES';
  if (scalar === ScalarType.BOOL) return 'BOOLEAN';
  return scalar === ScalarType.DOUBLE || scalar === ScalarType.FLOAT ? 'REAL' : 'INTEGER';
}
