import type { DescMessage } from '@bufbuild/protobuf';
import { FeatureSet_FieldPresence } from '@bufbuild/protobuf/wkt';
import type { GrpcCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import type { Scope } from '../../mapping/scope';
import type { Source } from '../../mapping/source';
import type { BatchList } from './batch-lists';
import { overlap, type Place, placeNamed } from './field-types';
import { itemForm, itemMessage, messageForm, type RowForm } from './row-form';
import { type Assignment, type Keys, RowMapping } from './row-mapping';
import { findInto, UpdateMask } from './update-mask';

export interface RequestPlan {
  /** What each row fills: the request, or in a batch its own item. */
  own: Assignment[];
  /** The fields around a batch's items. */
  shared: Assignment[];
  warnings: string[];
  mask: UpdateMask | undefined;
}

/** Decides what fills each field of a request. @throws InvalidError if the job does not fit it. */
export function mapRequest(
  scope: Scope,
  call: GrpcCall,
  request: DescMessage,
  items: BatchList | undefined,
): RequestPlan {
  if (items) return mapBatch(scope, call, request, items);
  const keys = { mapping: Object.keys(scope.job.mapping), parameters: Object.keys(scope.job.parameters) };
  return { ...mapRow(scope, call, messageForm(request), keys), shared: [] };
}

function mapRow(scope: Scope, call: GrpcCall, form: RowForm, keys: Keys): Omit<RequestPlan, 'shared'> {
  const maskField = call.updateMask && form.find(call.updateMask)?.field;
  const { assignments, warnings } = new RowMapping(scope, form, keys, findInto(form, call)?.join('.'), maskField);
  const mask = call.updateMask
    ? new UpdateMask(
        form,
        call,
        assignments.map(({ path }) => path),
      )
    : undefined;
  return { own: assignments, warnings, mask };
}

/** Where an item and the request around it have the same field, `mapping` means the item's and a parameter the other. */
function mapBatch(scope: Scope, call: GrpcCall, request: DescMessage, items: BatchList): RequestPlan {
  const { job, columns } = scope;
  const list = items.path.join('.');
  const form = itemForm(items);
  const outer = (name: string): Place | undefined => {
    const place = placeNamed(request, name);
    return place && !overlap(place.field, list) ? place : undefined;
  };

  const shared: Assignment[] = [];
  const settled: string[] = [];
  const share = (name: string, source: Source | undefined): void => {
    const place = outer(name)!;
    settled.push(place.field);
    if (!source) return;
    if (shared.some(({ field }) => overlap(field, place.field))) {
      throw new InvalidError(`More than one entry of mapping and parameters would fill the request field ${name}.`);
    }
    shared.push({ ...place, source: scope.perCall(source, `mapping.${name}`) });
  };
  const keys = { mapping: [] as string[], parameters: [] as string[] };
  for (const [name, text] of Object.entries(job.mapping)) {
    if (outer(name) && !form.find(name)) share(name, scope.mapped(name, text));
    else keys.mapping.push(name);
  }
  for (const name of Object.keys(job.parameters)) {
    if (outer(name)) share(name, scope.parameter(name));
    else keys.parameters.push(name);
  }

  const plan = mapRow(scope, call, form, keys);
  if (!itemMessage(items) && plan.own.length === 0) {
    throw new InvalidError(`Nothing fills the items of ${list}. Choose a column with mapping: {${list}: COLUMN}.`);
  }
  for (const column of columns.all) {
    const field = columns.isUsed(column) ? undefined : outer(column.name)?.field;
    if (!field || settled.some((other) => overlap(field, other))) continue;
    throw new InvalidError(
      `Column "${column.name}" matches the request field ${field}, which is sent once for a whole batch. ` +
        `Give it a value in parameters, or leave it unset with mapping: {${field}: ""}.`,
    );
  }
  const filled = [list, ...shared.map(({ field }) => field)];
  for (const { name, presence } of request.fields) {
    if (presence !== FeatureSet_FieldPresence.LEGACY_REQUIRED || filled.some((field) => overlap(field, name))) continue;
    throw new InvalidError(`Nothing fills the required request field ${name}. Name it in parameters.`);
  }
  return { ...plan, shared };
}
