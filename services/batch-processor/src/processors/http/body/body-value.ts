import type { Job_Blanks, Variable_Type } from '#contracts/job';
import { MASK } from '#job/jobs/credentials';
import { isUnset } from '#rows/blanks';
import { type Cell, cellText } from '#rows/cell';
import { type Readers, ValueError } from '#rows/values/readers';
import { badField } from '../../../mapping/bad-value';
import { fillSlot } from '../../../mapping/json-spelling';
import { isBlank, SURVEYED_AS, typedJson } from '../../../mapping/json-types';
import type { Scope } from '../../../mapping/scope';
import type { Source } from '../../../mapping/source';
import type { BodyCall, Shape } from './shape';

/** BARE is for a placeholder outside quotes, as in `{"age": {age}}`: its text is JSON if it can be, or else a string. */
export type ValueType = Variable_Type | 'BARE';

/** One value of a body, from a column or a template. */
export class BodyValue implements Shape {
  private readonly readers: Readers;
  private readonly isText: boolean;
  private readonly emptyIsBlank: boolean;
  private readonly blankJson: string | undefined;
  /** For a template that only joins columns, such as `{street}, {city}`, their places. It is blank when they all are. */
  private readonly joined: number[] | undefined;

  constructor(
    scope: Scope,
    private readonly field: string,
    private readonly source: Source,
    private readonly type: ValueType,
  ) {
    this.readers = scope.readers(source, type === 'BARE' ? undefined : SURVEYED_AS[type]);
    this.isText = type === 'UNSPECIFIED' || type === 'STRING';
    this.emptyIsBlank = scope.emptyIsBlank;
    this.blankJson = blankJson(scope.job.blanks, this.isText);
    this.joined = source.column ? undefined : joinedColumns(source);
  }

  write(cells: readonly Cell[], { masked }: BodyCall): string | undefined {
    const { field, source, type } = this;
    const cell = source.read(cells);
    if (this.isBlank(cell, cells)) return this.blankJson;
    if (masked && source.isCredential(field)) return `"${MASK}"`;
    if (cell === null) return 'null';
    try {
      return type === 'BARE' ? fillSlot('bare', cellText(cell)) : typedJson(cell, type, this.readers);
    } catch (error) {
      throw error instanceof ValueError ? badField(field, source, error.message) : error;
    }
  }

  placeholder(cells: readonly Cell[]): string {
    return this.isText && typeof this.source.read(cells) === 'string' ? '""' : 'null';
  }

  private isBlank(cell: Cell, cells: readonly Cell[]): boolean {
    if (!this.isText && cell !== null && isBlank(cell)) return true;
    if (this.source.column) return isUnset(cell, this.emptyIsBlank);
    return this.joined?.every((index) => isUnset(cells[index], this.emptyIsBlank)) ?? false;
  }
}

function blankJson(blanks: Job_Blanks, isText: boolean): string | undefined {
  if (blanks === 'AS_NULL') return 'null';
  return blanks === 'AS_EMPTY' && isText ? '""' : undefined;
}

function joinedColumns({ pieces, isStatic }: Source): number[] | undefined {
  const saysMore = pieces.some((piece) => ('text' in piece ? /[\p{L}\p{N}]/u.test(piece.text) : !('column' in piece)));
  return isStatic || saysMore ? undefined : pieces.flatMap((piece) => ('column' in piece ? piece.column.index : []));
}
