import { FeatureSet_FieldPresence } from '@bufbuild/protobuf/wkt';
import { InvalidError } from '#platform/errors';
import type { Column } from '#rows/columns';
import { fold, isNearMiss, listed } from '#rows/names';
import type { Scope } from '../../mapping/scope';
import { outranked, type Source } from '../../mapping/source';
import { fieldNamed, fieldPaths, overlap, type Place } from './field-types';
import type { RowForm } from './row-form';

export interface Assignment extends Place {
  source: Source;
}

const UNSET_DEPTH = 3;
/** As in `Amount (EUR)` and `Mass [kg]`. */
const UNIT = /[([][^()[\]]*[)\]]$/;

/** The keys of the job's `mapping` and `parameters` that are meant for a part of the request. */
export interface Keys {
  mapping: string[];
  parameters: string[];
}

/** Decides what fills each field that a row has: `mapping` first, then columns by name, then `parameters`. */
export class RowMapping {
  readonly assignments: Assignment[] = [];
  readonly warnings: string[] = [];
  /** The fields that `mapping` names, the ones it leaves unset included. */
  private readonly mapped: string[] = [];

  /** `into` is the message that columns fill before any other, and `mask` a field that is filled by other means. */
  constructor(
    private readonly scope: Scope,
    private readonly form: RowForm,
    keys: Keys,
    private readonly into?: string,
    private readonly mask?: string,
  ) {
    for (const name of keys.mapping) this.assignMapped(name, scope.job.mapping[name]!);
    const unmatched = scope.columns.all.filter((column) => !this.assignColumn(column));
    for (const name of keys.parameters) this.assignParameter(name);

    const unsent = unmatched.filter((column) => !scope.columns.isUsed(column));
    this.refuseNearMisses(unsent);
    this.refuseUnrelatedInput();
    this.refuseUnfilledRequired();
    this.warnOfLeftovers(unsent);
  }

  private assignMapped(name: string, text: string): void {
    const place = this.placeNamed(name, 'mapping');
    const source = this.scope.mapped(name, text);
    this.mapped.push(place.field);
    if (source) this.assign({ ...place, source });
  }

  /** Whether the column's name is that of a field. */
  private assignColumn(column: Column): boolean {
    const place = this.findInside(column.name) ?? this.form.find(column.name);
    if (!place) return false;
    if (!this.isMapped(place.field)) this.assign({ ...place, source: this.scope.column(column) });
    return true;
  }

  private assignParameter(name: string): void {
    const place = this.placeNamed(name, 'parameters');
    const source = this.scope.parameter(name);
    const rival = this.assignments.find(({ field }) => field === place.field)?.source;
    if (!rival || rival.isStatic) return this.assign({ ...place, source });
    this.warnings.push(outranked(name, place.field, rival));
  }

  private assign(assignment: Assignment): void {
    const rival = this.assignments.find(({ field }) => overlap(field, assignment.field));
    if (rival) {
      throw new InvalidError(
        `Both ${rival.source.description} and ${assignment.source.description} would fill the request field ` +
          `${assignment.field}. Choose its source with mapping: {${assignment.field}: COLUMN}.`,
      );
    }
    this.assignments.push(assignment);
  }

  private refuseNearMisses(columns: readonly Column[]): void {
    const unset = this.unsetFields();
    for (const { name } of columns) {
      const field = unset.find((each) => resembles(name, each.replace(`${this.into}.`, '')));
      if (!field) continue;
      throw new InvalidError(
        `Column "${name}" looks like the request field ${field}, which nothing fills. ` +
          `Set mapping: {${field}: "${name}"} to send it, or mapping: {${field}: ""} to leave the field unset.`,
      );
    }
  }

  private refuseUnrelatedInput(): void {
    const { columns } = this.scope;
    const nothingToMatch = columns.all.length === 0 || this.form.fields.length === 0;
    if (nothingToMatch || this.mapped.length > 0 || columns.all.some((column) => columns.isUsed(column))) return;
    throw new InvalidError(
      `No column matches a field of ${this.form.name}. The columns are: ${columns.list}. ` +
        `The fields are: ${this.fieldList}. Connect them with mapping: {FIELD: COLUMN}.${this.batchAdvice(columns.all)}`,
    );
  }

  private refuseUnfilledRequired(): void {
    for (const { name, presence } of this.form.fields) {
      if (presence !== FeatureSet_FieldPresence.LEGACY_REQUIRED || this.isFilled(name)) continue;
      throw new InvalidError(`Nothing fills the required request field ${name}. Name it in mapping or parameters.`);
    }
  }

  /** Either is ordinary alone. Together, they may be one thing under two names. */
  private warnOfLeftovers(columns: readonly Column[]): void {
    const unset = this.unsetFields();
    if (columns.length === 0 || unset.length === 0) return;
    const outermost = unset.filter((field) => !unset.some((other) => field.startsWith(`${other}.`)));
    this.warnings.push(
      `Columns not sent: ${listed(columns.map(({ name }) => `"${name}"`))}. ` +
        `Request fields left unset: ${listed(outermost)}. Connect any that belong together with mapping: {FIELD: COLUMN}.` +
        this.batchAdvice(columns),
    );
  }

  /** Columns that fit the elements of a list suggest a batch method, in a job that lacks `batch`. */
  private batchAdvice(columns: readonly Column[]): string {
    if (this.scope.job.batch) return '';
    const list = this.form.fields.find(
      ({ fieldKind, message }) =>
        fieldKind === 'list' && columns.some(({ name }) => fieldNamed(message?.fields ?? [], name)),
    );
    return list ? ` To send each row as an element of ${list.name}, set batch: {field: ${list.name}}.` : '';
  }

  private unsetFields(): string[] {
    return fieldPaths(this.form.fields, UNSET_DEPTH).filter(
      (field) => field !== this.mask && !this.isMapped(field) && !this.isFilled(field),
    );
  }

  private findInside(name: string): Place | undefined {
    return this.into ? this.form.find(`${this.into}.${name}`) : undefined;
  }

  private placeNamed(name: string, where: string): Place {
    const place = this.form.find(name) ?? this.findInside(name);
    if (place) return place;
    throw new InvalidError(`${where}: ${this.form.name} has no field "${name}". It has: ${this.fieldList}.`);
  }

  private isMapped(field: string): boolean {
    return this.mapped.some((other) => overlap(field, other));
  }

  private isFilled(field: string): boolean {
    return this.assignments.some((other) => overlap(field, other.field));
  }

  private get fieldList(): string {
    return listed(fieldPaths(this.form.fields, 2));
  }
}

function resembles(column: string, field: string): boolean {
  return isNearMiss(column, field) || fold(column.replace(UNIT, '')) === fold(field);
}
