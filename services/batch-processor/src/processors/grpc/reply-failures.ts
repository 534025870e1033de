import type { DescMessage } from '@bufbuild/protobuf';
import { status } from '@grpc/grpc-js';
import { exactJson, isJsonObject } from '#rows/exact-json';
import { ERROR_FIELDS, guessFailure } from '../../calling/judging/failure-guess';
import type { Fields } from '../../targets/answer';
import { withDetails } from './error-details';
import { fieldsOf, type FieldType, typeOf } from './field-types';

interface Status {
  code: number;
  message: string;
  details?: Fields[];
}

/** The ways in which messages of one type, a reply or a result, say that they failed. */
export class ReplyFailures {
  /** The names of its fields that hold a google.rpc.Status, or a list of them. */
  private readonly statuses: string[];
  private readonly errors: [name: string, type: FieldType][];

  /** `results` is the field that lists a batch's results, which speak for themselves. */
  constructor(
    private readonly type: DescMessage | undefined,
    results?: string,
  ) {
    const fields = type?.fields ?? [];
    this.statuses = fields.filter((it) => isStatus(it.message) && it.name !== results).map(({ name }) => name);
    this.errors = fields.filter(({ name }) => ERROR_FIELDS.includes(name)).map((it) => [it.name, typeOf(it)]);
  }

  stated(message: Fields): string | undefined {
    const statuses = isStatus(this.type) ? [message] : this.statuses.flatMap((name) => message[name] ?? []);
    const failed = (statuses as Status[]).filter(({ code }) => code);
    return failed.length > 0 ? failed.map(describeStatus).join('; ') : undefined;
  }

  guessed(message: Fields): string | undefined {
    if (this.errors.length === 0) return guessFailure(message);
    const errors = this.errors.map(([name, type]) => [name, withoutUnset(message[name], type)]);
    return guessFailure({ ...message, ...Object.fromEntries(errors) });
  }
}

function isStatus(message: DescMessage | undefined): boolean {
  return message?.typeName === 'google.rpc.Status';
}

function describeStatus({ code, message, details = [] }: Status): string {
  // The standard details can be read from their bytes, which is all there is if the server does not describe them.
  const standard = details.filter((it) => typeof it.value === 'string' && String(it['@type']).includes('/google.rpc.'));
  const anys = standard.map((it) => ({ typeUrl: String(it['@type']), value: Buffer.from(String(it.value), 'base64') }));
  const others = details.filter((it) => !standard.includes(it));
  return `${status[code] ?? code}: ${withDetails(message, anys)}${others.length > 0 ? ` ${exactJson(others)}` : ''}`;
}

/** An enum that nobody has set is written as the name of its first value, and a Status that is OK may have a message. */
function withoutUnset(json: unknown, type: FieldType): unknown {
  if (type.kind === 'enum') return json === type.enum.value[0]?.name ? undefined : json;
  if (type.kind === 'list' && Array.isArray(json)) return json.map((item) => withoutUnset(item, type.of));
  if (type.kind !== 'message' || !isJsonObject(json)) return json;
  if (isStatus(type.message)) return undefined;
  const fields = fieldsOf(type).map((field) => [field.name, withoutUnset(json[field.name], typeOf(field))]);
  return { ...json, ...Object.fromEntries(fields) };
}
