import { clone } from '@bufbuild/protobuf';
import * as wkt from '@bufbuild/protobuf/wkt';

/** The types that have a JSON form of their own, and so are likely to turn up inside an Any. */
const VALUES = [
  wkt.file_google_protobuf_any,
  wkt.file_google_protobuf_duration,
  wkt.file_google_protobuf_empty,
  wkt.file_google_protobuf_field_mask,
  wkt.file_google_protobuf_struct,
  wkt.file_google_protobuf_timestamp,
  wkt.file_google_protobuf_wrappers,
];

/** The types that describe schemas. They are large, and few services exchange them. */
const SCHEMAS = [
  wkt.file_google_protobuf_source_context,
  wkt.file_google_protobuf_type,
  wkt.file_google_protobuf_api,
  wkt.file_google_protobuf_descriptor,
];

export function isWellKnownImport(name: string): boolean {
  return name.startsWith('google/protobuf/');
}

/** Fresh copies of the `google.protobuf` files, enough for a schema that uses these type names. */
export function wellKnownFiles(typeNames: string[]): wkt.FileDescriptorProto[] {
  const used = new Set(typeNames.map((name) => /\bprotobuf\.(\w+)/.exec(name)?.[1]));
  const usesSchemas = SCHEMAS.some((file) => [...file.messages, ...file.enums].some(({ name }) => used.has(name)));
  return [...VALUES, ...(usesSchemas ? SCHEMAS : [])].map((file) => clone(wkt.FileDescriptorProtoSchema, file.proto));
}
