import type { Job_Blanks } from '#contracts/job';
import type { Cell } from '#rows/cell';
import { fieldName } from '../../../mapping/field-path';
import { gapAt, mayMoveUp } from '../../../mapping/list-gaps';
import type { ReplyPath } from '../../../targets/reply-path';
import type { Rows } from '../../../targets/protocol';

/** A part of a request's body. It is written as text, so that no number passes through a double. */
export interface Shape {
  /** Its JSON, or undefined to leave it out. @throws RowError */
  write(cells: readonly Cell[], call: BodyCall): string | undefined;
  /** What is written if it is blank and cannot be left out, being the whole body or a row's item in a batch. */
  placeholder(cells: readonly Cell[]): string;
}

export interface BodyCall {
  rows: Rows;
  /** The body is for showing, so its credentials are hidden. */
  masked: boolean;
  blanks: Job_Blanks;
}

export class Constant implements Shape {
  constructor(private readonly json: string) {}

  write(): string {
    return this.json;
  }

  placeholder(): string {
    return this.json;
  }
}

/** An object or a list. It is left out when all of its members are, since an empty one would replace what is stored. */
export class Collection implements Shape {
  /** In a list, `step` is an index, which only orders the items. `label` is what is written in front of a member. */
  private readonly members: { step: string | number; label: string; shape: Shape }[] = [];

  constructor(
    private readonly kind: 'object' | 'list',
    /** Where it lies in the body. */
    private readonly path: ReplyPath = [],
  ) {}

  /** Makes the objects and lists on the way. False if something else is in the way. */
  insert([step, ...rest]: ReplyPath, shape: Shape): boolean {
    if (step === undefined || (typeof step === 'number') !== (this.kind === 'list')) return false;
    const present = this.members.find((member) => member.step === step)?.shape;
    if (present) return present instanceof Collection && present.insert(rest, shape);
    const child = rest.length > 0 ? Collection.around(rest, [...this.path, step]) : undefined;
    this.add(step, child ?? shape);
    return child?.insert(rest, shape) ?? true;
  }

  /** An empty one of the kind that the steps lead into. */
  static around([step]: ReplyPath, path: ReplyPath): Collection {
    return new Collection(typeof step === 'number' ? 'list' : 'object', path);
  }

  add(step: string | number, shape: Shape): void {
    const label = typeof step === 'number' ? '' : `${JSON.stringify(step)}:`;
    const after = typeof step === 'number' ? this.members.findLastIndex((it) => Number(it.step) < step) : Infinity;
    this.members.splice(after + 1, 0, { step, label, shape });
  }

  write(cells: readonly Cell[], call: BodyCall): string | undefined {
    let members = '';
    let gap: number | undefined;
    for (const { step, label, shape } of this.members) {
      const json = shape.write(cells, call);
      if (json === undefined) {
        if (typeof step === 'number') gap ??= step;
        continue;
      }
      if (gap !== undefined && !mayMoveUp(fieldName(this.path), call.blanks)) {
        throw gapAt(fieldName([...this.path, gap]), 'blanks: AS_NULL to send null for every blank');
      }
      members += `${members && ','}${label}${json}`;
    }
    if (!members) return undefined;
    return this.kind === 'list' ? `[${members}]` : `{${members}}`;
  }

  placeholder(): string {
    return this.kind === 'list' ? '[]' : '{}';
  }
}

/** A batch's list. Every row has its item, so that results can be matched by position. */
export class BatchItems implements Shape {
  constructor(private readonly item: Shape) {}

  write(_: readonly Cell[], call: BodyCall): string {
    return `[${call.rows.map((cells) => this.item.write(cells, call) ?? this.item.placeholder(cells)).join(',')}]`;
  }

  placeholder(): string {
    return '[]';
  }
}
