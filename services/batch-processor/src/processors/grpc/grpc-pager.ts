import {
  type DescMethod,
  fromBinary,
  type JsonValue,
  mergeFromJson,
  type Registry,
  ScalarType,
  toBinary,
  toJson,
} from '@bufbuild/protobuf';
import { NextPage } from '#contracts/job';
import { InvalidError, messageOf } from '#platform/errors';
import { listed } from '#rows/names';
import { BadValue } from '../../mapping/bad-value';
import type { Pager, RequestField } from '../../targets/pager';
import { valueAt } from '../../targets/reply-path';
import { fieldNamed, fieldPaths, placeNamed } from './field-types';

/** Puts a cursor or a page number into a field of an encoded request. */
export class GrpcPager<Request extends { message: Buffer }> implements Pager<Request> {
  readonly implied: NextPage | undefined;

  constructor(
    private readonly method: DescMethod,
    private readonly registry: Registry,
  ) {
    const from = fieldNamed(method.output.fields, 'next_page_token')?.name;
    const to = fieldNamed(method.input.fields, 'page_token')?.name;
    this.implied = from && to ? NextPage.create({ from, to }) : undefined;
  }

  field(name: string, where: string): RequestField<Request> {
    const { input } = this.method;
    const options = { registry: this.registry };
    const place = placeNamed(input, name);
    if (!place) {
      throw new InvalidError(
        `${where}: ${input.typeName} has no field "${name}". It has: ${listed(fieldPaths(input.fields, 2))}.`,
      );
    }
    const isText = place.type.kind === 'scalar' && place.type.scalar === ScalarType.STRING;
    return {
      read: ({ message }) =>
        valueAt(toJson(input, fromBinary(input, message), { ...options, useProtoFieldName: true }), place.path),
      write(request, value) {
        const leaf = (isText && typeof value === 'number' ? String(value) : value) as JsonValue;
        const json = place.path.reduceRight<JsonValue>((inner, step) => ({ [step]: inner }), leaf);
        try {
          const message = mergeFromJson(input, fromBinary(input, request.message), json, options);
          return { ...request, message: Buffer.from(toBinary(input, message)) };
        } catch (error) {
          throw new BadValue(`${where}: ${messageOf(error)}.`);
        }
      },
    };
  }
}
