import { InvalidError } from '#platform/errors';
import type { Column } from '#rows/columns';
import { fieldPath } from '../../../mapping/field-path';
import type { ReplyPath } from '../../../targets/reply-path';
import { outranked, type Source } from '../../../mapping/source';
import type { BodyFields } from './body-fields';
import { BatchItems, Collection, type Shape } from './shape';

// "customer.id" is a path, but "Cust. No." and "v1.2" are names.
const DOTTED_PATH = /^[\p{L}_][\p{L}\d_]*(\.[\p{L}_][\p{L}\d_]*)+$/u;

/**
 * The body of a job that describes none: the columns under their own names, except that `mapping` moves those it uses,
 * and then `parameters`. A batch is a list of such objects, either bare or at `batch.field`, where `parameters` go
 * around it.
 */
export class ColumnBody {
  readonly shape: Shape;
  private readonly row = new Collection('object');
  private readonly envelope = new Collection('object');
  /** Where a batch's list lies. Empty if it is the whole body, or there is none. */
  private readonly list: string;
  /** Whether `mapping` names the list itself, whose items are then single values. */
  private readonly hasBareItems: boolean;
  private readonly sources = new Map<string, Source>();

  constructor(private readonly fields: BodyFields) {
    const { scope } = fields;
    const { batch, mapping, parameters } = scope.job;
    this.list = batch?.field ?? '';

    const mapped = new Map(Object.entries(mapping).map(([field, text]) => [field, scope.mapped(field, text)]));
    const bare = this.list ? mapped.get(this.list) : undefined;
    if (bare && mapped.size > 1) {
      throw new InvalidError(`mapping.${this.list} makes each item a single value, which has no fields to map.`);
    }
    this.hasBareItems = bare !== undefined;
    if (!bare) this.addColumns(mapped);
    const items = new BatchItems(bare ? fields.of(this.list, bare, fields.typeOf(this.list)) : this.row);
    if (this.list) this.envelope.insert(fieldPath(this.list), items);
    for (const name of Object.keys(parameters)) this.addParameter(name);
    this.shape = this.list ? this.envelope : batch ? items : this.row;
  }

  private addColumns(mapped: ReadonlyMap<string, Source | undefined>): void {
    const { scope } = this.fields;
    const moved = new Set<Column>();
    for (const [field, source] of mapped) {
      const leftOut = source ? undefined : scope.columns.find(field, `mapping.${field}`);
      if (leftOut) moved.add(leftOut);
      for (const piece of source?.pieces ?? []) if ('column' in piece) moved.add(piece.column);
    }

    for (const column of scope.columns.all) {
      if (moved.has(column) || mapped.has(column.name)) continue;
      const path = DOTTED_PATH.test(column.name) ? column.name.split('.') : [column.name];
      this.add(this.row, path, column.name, scope.column(column));
    }
    for (const [field, source] of mapped) {
      if (source) this.add(this.row, fieldPath(this.inItem(field) ?? field), field, source);
    }
  }

  private addParameter(name: string): void {
    const source = this.fields.scope.parameter(name);
    const field = this.list ? this.inItem(name) : name;
    if (field === undefined) return this.add(this.envelope, fieldPath(name), name, source);
    if (this.hasBareItems)
      throw new InvalidError(`parameters.${name}: each item is a single value, and has no fields.`);
    const rival = this.sources.get(fieldPath(field).join('.'));
    if (rival) this.fields.warnings.push(outranked(name, field, rival));
    else this.add(this.row, fieldPath(field), name, source);
  }

  /** The field of an item, for a name that has the list in front. */
  private inItem(name: string): string | undefined {
    return this.list && name.startsWith(`${this.list}.`) ? name.slice(this.list.length + 1) : undefined;
  }

  private add(parent: Collection, path: ReplyPath, field: string, source: Source): void {
    if (parent === this.row) this.sources.set(path.join('.'), source);
    if (parent.insert(path, this.fields.of(field, source, this.fields.typeOf(field)))) return;
    throw new InvalidError(
      `${source.description} cannot fill ${field} in the JSON body, where another field is in its way. ` +
        'Move one of them with mapping, or leave a column out with mapping: {COLUMN: ""}.',
    );
  }
}
