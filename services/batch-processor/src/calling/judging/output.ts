import type { Layout_ColumnType } from '#contracts/dataset';
import { InvalidError } from '#platform/errors';
import { type Cell, cellOf } from '#rows/cell';
import { WHOLE_REPLY } from '#rows/column-limit';
import { keptReply } from '#rows/kept-reply';
import { type ReplyField, replyField } from './reply-field';
import type { Answer, Fields } from '../../targets/answer';
import type { ReplyColumn, ReplySchema } from '../../targets/protocol';
import type { Column, Columns } from '#rows/columns';
import { listed } from '#rows/names';
import type { Scope } from '../../mapping/scope';

/** `reply` is the row's share of the reply, and undefined for an accepted error. */
type Read<T> = (row: readonly Cell[], reply: Fields | undefined, answer: Answer) => T;

export interface OutputPlan {
  outputFields: string[];
  outputColumns: number[];
  replyTypes: Record<string, Layout_ColumnType>;
  unsetNames: Record<string, string>;
  openEnded: boolean;
  unverifiedFields: string[];
  /** @throws NotJson */
  cells: Read<Cell[]>;
}

interface Pick extends ReplyColumn {
  read: Read<Cell>;
  /** Nothing vouches that it will ever have a value. */
  unverified?: boolean;
  /** The place of the column that it copies. */
  column?: number;
}

type OutputField = Pick & { name: string };

export function planOutput(scope: Scope, schema: ReplySchema): OutputPlan {
  const picker = new Picker(scope, schema);
  const asked = scope.job.output?.fields ?? [];
  const fields = asked.length > 0 ? asked.map((text) => picker.asked(text)) : picker.defaults();
  if (asked.length > 0) refuseRepeats(fields);

  const openEnded = asked.length === 0 && !schema.fields;
  const picks: Pick[] = openEnded ? [...fields, picker.wholeReply()] : fields;
  return {
    outputFields: fields.map(({ name }) => name),
    outputColumns: fields.map(({ column = -1 }) => column),
    replyTypes: Object.fromEntries(fields.flatMap(({ name, type }) => (type ? [[name, type]] : []))),
    unsetNames: Object.fromEntries(fields.flatMap(({ name, unsetName }) => (unsetName ? [[name, unsetName]] : []))),
    openEnded,
    unverifiedFields: fields.filter(({ unverified }) => unverified).map(({ name }) => name),
    cells: (row, reply, answer) => picks.map((pick) => pick.read(row, reply, answer)),
  };
}

/** Splits `PATH as NAME`. */
export function splitName(text: string, columns: Columns): { path: string; name: string } {
  const renamed = columns.named(text) ? null : /^(.*\S)\s+as\s+(\S.*)$/.exec(text);
  const [, path = text, name = text] = renamed ?? [];
  return { path, name };
}

function refuseRepeats(fields: readonly OutputField[]): void {
  const seen = new Set<string>();
  for (const { name } of fields) {
    if (seen.has(name)) throw new InvalidError(`output.fields has "${name}" twice. Rename one with "PATH as NAME".`);
    seen.add(name);
  }
}

const WHERE = 'output.fields';

class Picker {
  constructor(
    private readonly scope: Scope,
    private readonly schema: ReplySchema,
  ) {}

  defaults(): OutputField[] {
    const fields = this.scope.columns.all.map((column) => ({ name: column.name, ...this.column(column) }));
    const taken = new Set(fields.map(({ name }) => name));
    for (const field of this.schema.fields ?? []) {
      let name = field;
      while (taken.has(name)) name = `reply.${name}`;
      fields.push({ name, ...this.reply(replyField(field, this.schema)!) });
    }
    return fields;
  }

  asked(text: string): OutputField {
    const { path, name } = splitName(text, this.scope.columns);
    if (path === WHOLE_REPLY && !this.scope.columns.named(path)) return { name, ...this.wholeReply() };
    const pick = path === '_code' ? this.code() : (this.forced(path) ?? this.replyOrColumn(path));
    if (pick) return { name, ...pick };
    const replies = this.schema.fields?.length ? `The reply's fields are: ${listed(this.schema.fields)}. ` : '';
    throw new InvalidError(
      `${WHERE}: there is no field "${path}". ${replies}The columns are: ${this.scope.columns.list}.`,
    );
  }

  wholeReply(): Pick {
    return { read: (_, reply = {}) => this.scope.secrets.mask.cell(keptReply(reply)) };
  }

  private forced(text: string): Pick | undefined {
    if (text.startsWith('input.')) {
      const column = this.scope.columns.find(text.slice('input.'.length), WHERE);
      return column && this.column(column);
    }
    const field = text.startsWith('reply.') ? replyField(text.slice('reply.'.length), this.schema) : undefined;
    return field && this.reply(field);
  }

  private replyOrColumn(text: string): Pick | undefined {
    // With no schema any path resolves, which would hide a misspelled `input.NAME`.
    const field = text.startsWith('input.') && !this.schema.fields ? undefined : replyField(text, this.schema);
    const exact = this.scope.columns.named(text);
    // A column spelled just so is a better guess than a reply field spelled some other way.
    if (exact && field?.path?.length === 1 && field.path[0] !== text) return this.column(exact);
    if (field && !field.path) return exact ? this.column(exact) : this.reply(field);
    const column = exact ?? this.scope.columns.find(text, WHERE);
    return field ? this.reply(field, column) : column && this.column(column);
  }

  private code(): Pick {
    return { read: (_row, _reply, { code }) => code };
  }

  private column(column: Column): Pick {
    const { index } = this.scope.columns.use(column);
    return { column: index, read: (row) => row[index] };
  }

  private reply(field: ReplyField, namesake?: Column): Pick {
    const { mask } = this.scope.secrets;
    const schemaless = !this.schema.fields || !field.path;
    const fallback = namesake && this.column(namesake);
    return {
      unverified: schemaless && !fallback,
      ...(field.path && this.schema.columnAt?.(field.path)),
      read(row, reply, answer) {
        const value = field.read(reply, answer);
        // Under a schema, a field that a reply leaves unset is still the reply's.
        const absent = value === undefined && (schemaless || !reply);
        if (absent && fallback) return fallback.read(row, reply, answer);
        // What the reply lacks is a blank to a later node, where a null would erase something.
        return value === undefined ? undefined : mask.cell(cellOf(value));
      },
    };
  }
}
