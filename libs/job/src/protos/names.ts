import { protoCamelCase } from '@bufbuild/protobuf/reflect';

/** What protoc calls the hidden message that holds one key and value of a map field. */
export function mapEntryName(field: string): string {
  return `${protoCamelCase(`_${field}`)}Entry`;
}
