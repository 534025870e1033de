import type { Convention } from '#contracts/batch_processor';
import { Input, type Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { MASK, namesCredential } from '#job/jobs/credentials';
import { resolveTemplate, variableValues } from '#job/templates/template';
import { Secrets } from '#job/secrets/secrets';
import type { TargetSpec } from '../targets/target';
import { inputForConstant, type Readers, readersFor } from '#rows/values/readers';
import type { TypedColumn } from '#rows/values/survey';
import type { Column } from '#rows/columns';
import { InputColumns } from './columns';
import { listed } from '#rows/names';
import { Source } from './source';
import type { Piece } from './piece';

/** Everything that a job's mapping and templates can name. It turns them into sources, and notes what they use. */
export class Scope {
  readonly job: Job;
  readonly input: Input;
  readonly columns: InputColumns;
  readonly variables: ReadonlyMap<string, string>;
  readonly secrets = new Secrets();
  readonly typedColumns: TypedColumn[] = [];
  /** Whether empty text in a cell is a blank, and not a value. */
  readonly emptyIsBlank: boolean;
  private readonly usedParameters = new Set<string>();

  constructor(private readonly spec: TargetSpec) {
    this.job = spec.job;
    this.input = spec.job.input ?? Input.create();
    this.columns = new InputColumns(spec.columns, this.input.padShortRows);
    this.variables = variableValues(spec.job.variables);
    this.emptyIsBlank = spec.emptyIsBlank ?? false;
  }

  get rowCount(): number | undefined {
    return this.spec.rowCount;
  }

  get unusedParameters(): string[] {
    return Object.keys(this.job.parameters).filter((name) => !this.usedParameters.has(name));
  }

  column(column: Column): Source {
    return new Source(`column "${column.name}"`, [{ column: this.columns.use(column) }], this.secrets);
  }

  /** The source that `mapping` gives for a field. Undefined for "", which keeps columns away from the field. */
  mapped(field: string, source: string): Source | undefined {
    if (source === '') return undefined;
    const where = `mapping.${field}`;
    const column = this.columns.mapped(source, where);
    return column ? this.column(column) : this.template(source, where);
  }

  parameter(name: string): Source {
    this.usedParameters.add(name);
    const template = this.job.parameters[name] ?? '';
    const pieces = this.resolve(template, (variable) => {
      const known = listed([...this.variables.keys()]);
      throw new InvalidError(
        `parameters.${name}: {${variable}} is not a variable. The variables are: ${known}. Write {{ for a brace.`,
      );
    });
    return Source.template(`parameter "${namesCredential(name) ? MASK : template}"`, pieces, this.secrets);
  }

  /** A template over variables, columns and parameters, tried in that order. `where` is its job key. */
  template(template: string, where: string): Source {
    const pieces = this.resolve(template, (name): readonly Piece[] => {
      const isParameter = Object.hasOwn(this.job.parameters, name);
      const column = isParameter ? this.columns.named(name) : this.columns.match(name, where);
      if (column) return [{ column: this.columns.use(column) }];
      if (isParameter) return asValues(this.parameter(name));
      throw new InvalidError(
        `${where}: {${name}} is not a column, a parameter or a variable. The columns are: ${this.columns.list}. ` +
          'Write {{ for a brace.',
      );
    });
    return Source.template(`template "${template}"`, pieces, this.secrets);
  }

  /** A template for something that a call has once, however many rows it carries. */
  callTemplate(template: string, where: string): Source {
    return this.perCall(this.template(template, where), where);
  }

  /** Refuses a source that differs from row to row, if rows share calls. */
  perCall(source: Source, where: string): Source {
    const piece = this.job.batch && source.pieces.find((each) => 'column' in each);
    if (!piece) return source;
    throw new InvalidError(
      `${where} names the column "${piece.column.name}", but is sent once for a whole batch. ` +
        'Use a parameter or a variable.',
    );
  }

  /** The readers for a source's values. Giving a `kind` has its column surveyed for how it spells them. */
  readers(source: Source, kind?: TypedColumn['kind']): Readers {
    const { column } = source;
    if (!column) return readersFor(source.isStatic ? inputForConstant(this.input, source.text([])) : this.input);
    return readersFor(this.input, this.conventionOf(column, kind));
  }

  /** How a column spells its values, once that is known. Giving a `kind` has it surveyed. */
  conventionOf(column: Column, kind?: TypedColumn['kind']): Convention | undefined {
    if (kind && !this.typedColumns.some((typed) => typed.index === column.index && typed.kind === kind)) {
      this.typedColumns.push({ ...column, kind });
    }
    const { conventions } = this.spec;
    return Object.hasOwn(conventions, column.name) ? conventions[column.name] : undefined;
  }

  private resolve(template: string, lookUp: (name: string) => readonly Piece[]): Piece[] {
    const pieces = resolveTemplate(template, this.variables, lookUp);
    // Reading each secret now reports a missing one before any call.
    for (const piece of pieces) if ('secret' in piece) this.secrets.get(piece.secret);
    return pieces;
  }
}

/** A parameter inside another template, where none of it is that template's own text. A secret is read at each use. */
function asValues(parameter: Source): Piece[] {
  if (!parameter.holdsSecret) return [{ value: parameter.text([]) }];
  return parameter.pieces.map((piece) => ('text' in piece ? { value: piece.text } : piece));
}
