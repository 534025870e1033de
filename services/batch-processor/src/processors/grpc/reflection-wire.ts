// The few fields of grpc.reflection that a client needs, which are the same in v1 and v1alpha.
import { fromBinary } from '@bufbuild/protobuf';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { FileDescriptorProtoSchema, type FileDescriptorProto } from '@bufbuild/protobuf/wkt';
import { valuesAt } from './wire-values';

const REQUEST_FIELDS = { fileByFilename: 3, fileContainingSymbol: 4, listServices: 7 };
const RESPONSE_FIELDS = { files: 4, services: 6 };

export interface Question {
  kind: keyof typeof REQUEST_FIELDS;
  subject: string;
}

/** Both lists are empty when the server does not know the subject. */
export interface Answer {
  files: FileDescriptorProto[];
  services: string[];
}

export function encodeQuestion({ kind, subject }: Question): Buffer {
  return Buffer.from(new BinaryWriter().tag(REQUEST_FIELDS[kind], WireType.LengthDelimited).string(subject).finish());
}

export function decodeAnswer(response: Uint8Array): Answer {
  const files = valuesAt(response, [RESPONSE_FIELDS.files, 1]);
  const services = valuesAt(response, [RESPONSE_FIELDS.services, 1, 1]);
  return {
    files: files.map((file) => fromBinary(FileDescriptorProtoSchema, file)),
    services: services.map((name) => Buffer.from(name).toString()),
  };
}
