import type { DescField } from '@bufbuild/protobuf';
import type { GrpcCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { fold, listed } from '#rows/names';
import { BadValue } from '../../mapping/bad-value';
import { type ReplyPath, valueAt } from '../../targets/reply-path';
import { isMask } from './field-masks';
import { fieldPaths, fieldsOf, type Place } from './field-types';
import type { RowForm } from './row-form';

/** As in `publishers/1/books/2`. */
const RESOURCE_NAME = /^[a-z][a-zA-Z\d]*\/[^/]/;

/** The message that `grpc.into` names, if it is set. @throws InvalidError */
export function findInto(form: RowForm, { into }: GrpcCall): ReplyPath | undefined {
  return into ? find(form, into, 'grpc.into', 'message', ({ type }) => fieldsOf(type).length > 0) : undefined;
}

/** The FieldMask that `grpc.updateMask` names, which lists what each row has filled, but not what finds the resource. */
export class UpdateMask {
  readonly path: ReplyPath;
  /** The message that it describes. Empty for the request itself. */
  private readonly subject: ReplyPath;
  private readonly fields: ReplyPath[];
  /** A field that finds the resource if it holds a resource name, and is otherwise a name like any other. */
  private readonly name: ReplyPath | undefined;

  /** Without `grpc.into`, it describes the request's only message that `places` lie in. @throws InvalidError */
  constructor(form: RowForm, call: GrpcCall, places: ReplyPath[]) {
    this.path = find(form, call.updateMask, 'grpc.updateMask', 'FieldMask', ({ type }) => isMask(type));
    if (places.some((place) => startsWith(place, this.path))) {
      throw new InvalidError(`grpc.updateMask fills ${call.updateMask}, so no column, mapping or parameter may.`);
    }
    const messages = new Set(places.filter((place) => place.length > 1).map(([name]) => name!));
    if (!call.into && messages.size > 1) {
      throw new InvalidError(
        `grpc.updateMask could describe any of ${[...messages].join(', ')}. Choose with grpc.into.`,
      );
    }
    this.subject = findInto(form, call) ?? [...messages];
    if (places.some((place) => place.length === this.subject.length && startsWith(place, this.subject))) {
      throw new InvalidError(`grpc.updateMask needs the fields of ${call.into} filled one by one, and not as a whole.`);
    }
    // A mask cannot name an item of a list, so a list is replaced whole.
    const named = places.map((place) => place.slice(0, place.findIndex((step) => typeof step === 'number') >>> 0));
    const fields = this.subject.length > 0 ? fieldsOf(form.find(this.subject.join('.'))!.type) : form.fields;
    const id = idOf(fields);
    const own = (place: ReplyPath) => place[this.subject.length];
    this.fields = named.filter(
      (place) => startsWith(place, this.subject) && own(place) !== id && own(place) !== 'etag',
    );
    this.name = !id && fields[0]?.name === 'name' ? this.fields.find((place) => own(place) === 'name') : undefined;
  }

  /** The mask for a request that is in protobuf's JSON mapping. @throws RowError */
  of(request: unknown): { paths: string[] } {
    const filled = this.fields.filter((place) => {
      const value = valueAt(request, place);
      return value !== undefined && !(place === this.name && typeof value === 'string' && RESOURCE_NAME.test(value));
    });
    if (filled.length === 0) {
      throw new BadValue('The row fills no field to update, and a service may take an empty mask for all of them.');
    }
    return { paths: [...new Set(filled.map((place) => place.slice(this.subject.length).map(spell).join('.')))] };
  }
}

/** A Book's `id`, or else its `book_id`. That is also the id of a flat UpdateBookRequest. */
function idOf(fields: readonly DescField[]): string | undefined {
  const resource = fields[0]?.parent.name.replace(/^(?:Update|Patch)(.+)Request$/, '$1');
  const named = (wanted: string) => fields.find(({ name }) => fold(name) === fold(wanted))?.name;
  return named('id') ?? named(`${resource}_id`);
}

function find(form: RowForm, name: string, where: string, noun: string, fits: (place: Place) => boolean): ReplyPath {
  const place = form.find(name);
  if (place && fits(place)) return place.path;
  const fitting = fieldPaths(form.fields, 2).filter((path) => form.find(path) && fits(form.find(path)!));
  throw new InvalidError(`${where}: "${name}" is not a ${noun} in ${form.name}. Those are: ${listed(fitting)}.`);
}

function startsWith(path: ReplyPath, start: ReplyPath): boolean {
  return start.every((step, at) => path[at] === step);
}

/** A map's key that is no plain name goes between backticks. */
function spell(step: string | number): string {
  return /^[a-zA-Z_]\w*$/.test(String(step)) ? String(step) : `\`${String(step).replaceAll('`', '``')}\``;
}
