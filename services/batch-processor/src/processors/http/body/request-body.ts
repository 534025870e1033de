import type { Graphql, HttpCall, Job_Blanks } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { InvalidError } from '#platform/errors';
import { BadValue, checkUpFront } from '../../../mapping/bad-value';
import type { Scope } from '../../../mapping/scope';
import type { Rows } from '../../../targets/protocol';
import { BodyFields } from './body-fields';
import { BodyValue } from './body-value';
import { ColumnBody } from './column-body';
import { formOf } from './form';
import { Collection, Constant, type Shape } from './shape';
import { writtenBody } from './written-body';

const JSON_TYPE = 'application/json';
const FORM_TYPE = 'application/x-www-form-urlencoded';
const SENDS_COLUMNS = ['POST', 'PUT', 'PATCH'];

/** What a job's requests carry, as JSON or as a form. */
export class RequestBody {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  private readonly shape: Shape;
  private readonly isForm: boolean;
  private readonly blanks: Job_Blanks;

  /** Undefined if the requests have no body. @throws InvalidError */
  static of(scope: Scope, call: HttpCall, method: string): RequestBody | undefined {
    const given = call.graphql ? 'http.graphql' : isGiven(call.body) ? 'http.body' : undefined;
    if (SENDS_COLUMNS.includes(method) || (method === 'DELETE' && given)) return new RequestBody(scope, call);
    const needsBody = given ?? (scope.job.batch ? 'batch' : call.encoding === 'FORM' ? 'http.encoding' : undefined);
    if (!needsBody) return undefined;
    const orElse = method === 'DELETE' ? ', or give it http.body' : '';
    throw new InvalidError(`${needsBody} needs a body, which a ${method} lacks. Set http.method to POST${orElse}.`);
  }

  private constructor(scope: Scope, call: HttpCall) {
    refuseConflicts(scope, call);
    const fields = new BodyFields(scope);
    if (call.graphql) this.shape = graphqlBody(fields, call.graphql);
    else this.shape = isGiven(call.body) ? writtenBody(fields, call.body, 'http.body') : new ColumnBody(fields).shape;
    this.mapping = fields.mapping;
    this.warnings = call.graphql || isGiven(call.body) ? writtenBodyWarnings(scope) : fields.warnings;
    this.blanks = scope.job.blanks;
    this.isForm = call.encoding === 'FORM';
    if (this.isForm && !(this.shape instanceof BodyValue)) checkUpFront(() => formOf(this.shape.placeholder([])));

    const [, contentType] = Object.entries(call.headers).find(([name]) => /^content-type$/i.test(name)) ?? [];
    const source = contentType === undefined ? undefined : scope.template(contentType, 'http.headers.content-type');
    if (source?.isStatic) checkUpFront(() => this.contentType(source.text([])));
  }

  /** The Content-Type to send, given the job's own. @throws RowError if that says something else than the body is. */
  contentType(given: string | undefined): string {
    if (!given) return this.isForm ? FORM_TYPE : JSON_TYPE;
    const [type = '', ...parameters] = given.split(';').map((part) => part.trim().toLowerCase());
    const says = `The header Content-Type is "${given}", but the body is`;
    if (parameters.some((parameter) => /^charset\s*=(?!\s*"?utf-?8"?$)/.test(parameter))) {
      throw new BadValue(`${says} UTF-8. Remove the charset.`);
    }
    if (this.isForm ? type === FORM_TYPE : type.includes('json')) return given;
    if (this.isForm) throw new BadValue(`${says} a form. Remove the header, or http.encoding.`);
    throw new BadValue(`${says} JSON. ${type === FORM_TYPE ? 'Set http.encoding to FORM' : 'Remove the header'}.`);
  }

  /** A text that is for showing has its credentials `masked`. @throws RowError */
  text(rows: Rows, { masked = false } = {}): string {
    const cells = rows[0]!;
    const written = this.shape.write(cells, { rows, masked, blanks: this.blanks });
    if (written === undefined && this.shape instanceof BodyValue) throw new BadValue('The whole body is blank.');
    const json = written ?? this.shape.placeholder(cells);
    return this.isForm ? formOf(json) : json;
  }
}

function isGiven(value: unknown): boolean {
  return value !== undefined && value !== null;
}

function refuseConflicts({ job }: Scope, { body, graphql, encoding }: HttpCall): void {
  if (graphql && isGiven(body)) throw new InvalidError('Give only one of http.body and http.graphql.');
  if (graphql && encoding === 'FORM') throw new InvalidError('http.graphql is sent as JSON. Remove http.encoding.');
  const [mapped] = Object.keys(job.mapping);
  if (mapped === undefined || !(graphql || isGiven(body))) return;
  const where = graphql ? 'http.graphql.variables' : 'http.body';
  throw new InvalidError(`mapping.${mapped} has no effect, since ${where} says what is sent. Name the column there.`);
}

function graphqlBody(fields: BodyFields, { query, variables }: Graphql): Shape {
  if (!query?.trim()) throw new InvalidError('http.graphql needs an operation, as its query or in its file.');
  const body = new Collection('object');
  body.add('query', new Constant(JSON.stringify(query)));
  if (isGiven(variables) || fields.scope.job.batch) {
    body.add('variables', writtenBody(fields, variables ?? {}, 'http.graphql.variables'));
  }
  return body;
}

function writtenBodyWarnings(scope: Scope): string[] {
  return scope.unusedParameters.map((name) => `parameters.${name} is not sent, since no template names it.`);
}
