import {
  type DescMessage,
  fromJson,
  type JsonObject,
  type JsonValue,
  type Message,
  type Registry,
  toBinary,
} from '@bufbuild/protobuf';
import { isWrapperDesc } from '@bufbuild/protobuf/wkt';
import { messageOf } from '#platform/errors';
import { MASK } from '#platform/jobs/credentials';
import type { Cell } from '#platform/rows/cell';
import { badField, BadValue, checkUpFront } from '../mapping/bad-value';
import type { Scope } from '../mapping/scope';
import { quoted, ValueError } from '#platform/values/value-error';
import { type Convert, converterFor } from './field-values';
import type { Assignment } from './request-mapping';

interface Filler extends Assignment {
  convert: Convert;
}

/** Turns rows into request messages, by way of protobuf's JSON mapping. */
export class RequestEncoder {
  private readonly fillers: Filler[];

  constructor(
    scope: Scope,
    private readonly request: DescMessage,
    private readonly registry: Registry,
    assignments: readonly Assignment[],
  ) {
    this.fillers = assignments.map((assignment) => ({
      ...assignment,
      convert: converterFor(assignment.type, (kind) => scope.readers(assignment.source, kind)),
    }));
    const statics = this.fillers.filter(({ source }) => source.isStatic);
    checkUpFront(() => this.message(statics, []));
  }

  /** @throws RowError */
  encode(cells: readonly Cell[]): Buffer {
    const message = this.message(this.fillers, cells);
    try {
      const bytes = toBinary(this.request, message);
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    } catch (error) {
      throw new BadValue(`The row makes no whole request: ${messageOf(error)}.`);
    }
  }

  describe(cells: readonly Cell[]): string {
    const masked = this.fillers.map((filler) =>
      filler.source.isCredential(filler.field) ? { ...filler, convert: () => MASK } : filler,
    );
    return JSON.stringify(jsonOf(masked, cells));
  }

  private message(fillers: readonly Filler[], cells: readonly Cell[]): Message {
    const json = jsonOf(fillers, cells);
    try {
      return this.parse(json);
    } catch (error) {
      // Trying each source alone is slow, but only a bad row pays for it, and learns which cell to mend.
      for (const filler of fillers) this.blame(filler, cells);
      throw new BadValue(`The values do not fit together: ${messageOf(error)}.`);
    }
  }

  private blame(filler: Filler, cells: readonly Cell[]): void {
    const { field, source } = filler;
    try {
      this.parse(jsonOf([filler], cells));
    } catch (error) {
      throw badField(field, source, `${quoted(source.text(cells))} does not fit: ${messageOf(error)}.`);
    }
  }

  private parse(json: JsonObject): Message {
    const value = isWrapperDesc(this.request) ? (json.value ?? null) : json;
    return fromJson(this.request, value, { registry: this.registry });
  }
}

function jsonOf(fillers: readonly Filler[], cells: readonly Cell[]): JsonObject {
  const json = emptyObject();
  for (const { field, path, source, convert } of fillers) {
    try {
      const value = convert(source.read(cells));
      if (value !== undefined) setAt(json, path, value);
    } catch (error) {
      throw error instanceof ValueError ? badField(field, source, error.message) : error;
    }
  }
  return json;
}

function setAt(json: JsonObject, path: Filler['path'], value: JsonValue): void {
  let parent = json;
  for (const [depth, key] of path.entries()) {
    if (depth === path.length - 1) parent[key] = value;
    else parent = (parent[key] ??= emptyObject()) as JsonObject;
  }
}

// Column names become keys, and one may well be "constructor".
function emptyObject(): JsonObject {
  return Object.create(null) as JsonObject;
}
