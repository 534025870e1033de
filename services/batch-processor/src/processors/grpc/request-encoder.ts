import {
  type DescMessage,
  fromJson,
  type JsonObject,
  type JsonValue,
  type Message,
  type Registry,
  ScalarType,
  toBinary,
} from '@bufbuild/protobuf';
import { isWrapperDesc } from '@bufbuild/protobuf/wkt';
import type { Job_Blanks } from '#contracts/job';
import { messageOf } from '#platform/errors';
import { MASK } from '#job/jobs/credentials';
import type { Cell } from '#rows/cell';
import { badField, BadValue, checkUpFront } from '../../mapping/bad-value';
import { fieldName } from '../../mapping/field-path';
import { gapAt, mayMoveUp } from '../../mapping/list-gaps';
import type { Scope } from '../../mapping/scope';
import { quoted, ValueError } from '#rows/values/value-error';
import type { Rows } from '../../targets/protocol';
import type { BatchList } from './batch-lists';
import { takingAnyMask } from './field-masks';
import { type Convert, converterFor, sourceFor } from './field-values';
import type { RequestPlan } from './request-mapping';
import { itemMessage } from './row-form';
import type { Assignment } from './row-mapping';
import type { UpdateMask } from './update-mask';

interface Filler extends Assignment {
  convert: Convert;
}

type Fillers = Record<'own' | 'shared', readonly Filler[]> & { mask?: UpdateMask };

/** Turns rows into request messages, by way of protobuf's JSON mapping. */
export class RequestEncoder {
  private readonly fillers: Fillers;
  /** Whether each item of a batch is a single value, and not a message. */
  private readonly bareItems: boolean;
  private readonly blanks: Job_Blanks;
  private readonly fromJson: (json: JsonValue) => Message;

  constructor(
    scope: Scope,
    private readonly request: DescMessage,
    registry: Registry,
    { own, shared, mask }: RequestPlan,
    private readonly items: BatchList | undefined,
  ) {
    this.fromJson = takingAnyMask(request, (json) => fromJson(request, json, { registry }));
    const fillerOf = (assignment: Assignment): Filler => ({
      ...assignment,
      source: sourceFor(assignment.type, assignment.field, assignment.source),
      convert: converterFor(assignment.type, (kind) => scope.readers(assignment.source, kind)),
    });
    this.blanks = scope.job.blanks;
    this.bareItems = items !== undefined && !itemMessage(items);
    this.fillers = {
      own: own.map(fillerOf).map((filler) => (this.bareItems ? neverUnset(filler) : filler)),
      shared: shared.map(fillerOf),
      mask,
    };
    const statics = { shared: this.fillers.shared, own: this.fillers.own.filter(({ source }) => source.isStatic) };
    checkUpFront(() => this.message(statics, [[]]));
  }

  /** @throws RowError */
  encode(rows: Rows): Buffer {
    const message = this.message(this.fillers, rows);
    try {
      const bytes = toBinary(this.request, message);
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    } catch (error) {
      throw new BadValue(`The row makes no whole request: ${messageOf(error)}.`);
    }
  }

  describe(rows: Rows): string {
    const masked = (filler: Filler): Filler =>
      filler.source.isCredential(filler.field) ? { ...filler, convert: () => MASK } : filler;
    const { own, shared, mask } = this.fillers;
    return JSON.stringify(this.json({ own: own.map(masked), shared: shared.map(masked), mask }, rows));
  }

  private message(fillers: Fillers, rows: Rows): Message {
    const json = this.json(fillers, rows);
    try {
      return this.parse(json);
    } catch (error) {
      // Trying each source alone is slow, but only a bad row pays for it, and learns which cell to mend.
      for (const filler of fillers.shared) this.blame(filler, { own: [], shared: [filler] }, rows[0]!);
      for (const filler of fillers.own) this.blame(filler, { own: [filler], shared: [] }, rows[0]!);
      throw new BadValue(`The values do not fit together: ${messageOf(error)}.`);
    }
  }

  private blame({ field, source }: Filler, alone: Fillers, cells: readonly Cell[]): void {
    try {
      this.parse(this.json(alone, [cells]));
    } catch (error) {
      throw badField(field, source, `${quoted(source.text(cells))} does not fit: ${messageOf(error)}.`);
    }
  }

  private json({ own, shared, mask }: Fillers, rows: Rows): JsonObject {
    if (!this.items) return jsonOf(own, rows[0]!, this.blanks, mask);
    const request = jsonOf(shared, [], this.blanks);
    const items = rows.map((cells) => jsonOf(own, cells, this.blanks, mask));
    setAt(request, this.items.path, this.bareItems ? items.flatMap((item) => Object.values(item)) : items);
    return request;
  }

  private parse(json: JsonObject): Message {
    return this.fromJson(isWrapperDesc(this.request) ? (json.value ?? null) : json);
  }
}

/** A list has no way to leave an item unset, and a zero in its place would be a value that the row never had. */
function neverUnset(filler: Filler): Filler {
  const { type } = filler;
  const isText = type.kind === 'scalar' && type.scalar === ScalarType.STRING;
  const convert: Convert = (cell) => {
    const value = filler.convert(cell);
    if (value === undefined && !isText) throw new ValueError('it is empty, and an item of a list must have a value.');
    return value === undefined ? '' : value;
  };
  return { ...filler, convert };
}

function jsonOf(fillers: readonly Filler[], cells: readonly Cell[], blanks: Job_Blanks, mask?: UpdateMask): JsonObject {
  const json = emptyObject();
  let hasLists = false;
  for (const { field, path, source, convert } of fillers) {
    try {
      const value = convert(source.read(cells));
      if (value === undefined) continue;
      setAt(json, path, value);
      hasLists ||= path.length > 1 && path.some(isIndex);
    } catch (error) {
      throw error instanceof ValueError ? badField(field, source, error.message) : error;
    }
  }
  if (hasLists) {
    for (const { path } of fillers) refuseGap(json, path, blanks);
    closeGaps(json);
  }
  if (mask) setAt(json, mask.path, mask.of(json));
  return json;
}

function isIndex(step: string | number | undefined): boolean {
  return typeof step === 'number';
}

/** @throws RowError if an item on this path is blank, and others would take its place. */
function refuseGap(json: JsonObject, path: Filler['path'], blanks: Job_Blanks): void {
  let parent: JsonValue | undefined = json;
  for (const [depth, step] of path.entries()) {
    const member: JsonValue | undefined = (parent as JsonObject | undefined)?.[step];
    const isGap = member === undefined && Array.isArray(parent) && Number(step) < parent.length;
    if (isGap && !mayMoveUp(fieldName(path.slice(0, depth)), blanks)) {
      throw gapAt(fieldName(path.slice(0, depth + 1)), 'give it a value');
    }
    parent = member;
  }
}

/** An item that is blank, or that no index names, leaves a hole in its list. */
function closeGaps(json: JsonValue): void {
  if (typeof json !== 'object' || json === null) return;
  const members = Object.values(json);
  if (Array.isArray(json) && members.length < json.length) json.splice(0, json.length, ...members);
  members.forEach(closeGaps);
}

function setAt(json: JsonObject, path: Filler['path'], value: JsonValue): void {
  const last = path.length - 1;
  let parent = json;
  for (let depth = 0; depth < last; depth++) {
    parent = (parent[path[depth]!] ??= isIndex(path[depth + 1]) ? [] : emptyObject()) as JsonObject;
  }
  parent[path[last]!] = value;
}

// Column names become keys, and one may well be "constructor". V8 makes an object with no prototype at all a slow one.
const NO_MEMBERS = Object.create(null) as object;

function emptyObject(): JsonObject {
  return Object.create(NO_MEMBERS) as JsonObject;
}
