import { Agent } from 'undici';
import type { HttpCall } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import type { Scope } from '../mapping/scope';
import { checkCodes } from '../targets/codes';
import { Connection } from '../targets/connection';
import { type Answer, isIdempotent, type Protocol, type Rows } from '../targets/protocol';
import { CallError } from '../targets/target';
import { RequestBody } from './body/request-body';
import { dispatcherOptions, exchange } from './exchange';
import { HeaderTemplates } from './header-templates';
import { HTTP_CODES } from './http-errors';
import { HttpReplies } from './http-replies';
import { maskUrl, UrlTemplate } from './url-template';

interface HttpRequest {
  origin: string;
  path: string;
  headers: Record<string, string>;
  body: string | undefined;
}

const METHODS = ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'POST', 'PUT', 'PATCH'];
const MAX_CONNECT_MS = 10_000;

export class HttpProtocol implements Protocol<HttpRequest> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly replies: HttpReplies;
  readonly idempotent: boolean;
  private readonly method: string;
  private readonly url: UrlTemplate;
  private readonly headers: HeaderTemplates;
  private readonly body: RequestBody | undefined;
  private readonly connection: Connection<Agent>;
  private readonly timeoutMs: number;

  constructor(scope: Scope, call: HttpCall) {
    checkCodes(scope.job, HTTP_CODES);
    this.method = call.method || 'GET';
    if (!METHODS.includes(this.method)) {
      throw new InvalidError(`http.method is "${call.method}". Use one of ${METHODS.join(', ')}.`);
    }
    this.idempotent = isIdempotent(scope.job, !['POST', 'PATCH'].includes(this.method));
    this.replies = new HttpReplies(scope);
    this.url = new UrlTemplate(scope, call);
    this.headers = new HeaderTemplates(scope, call);
    this.body = RequestBody.of(scope, call, this.method);
    this.mapping = [...urlMapping(this.url, call), ...(this.body?.mapping ?? [])];
    this.warnings = this.body?.warnings ?? bodilessWarnings(scope, this.method);

    if (call.tls && !this.url.origin.startsWith('https:')) {
      throw new InvalidError('http.tls is set, but http.url does not start with https://.');
    }
    this.timeoutMs = millis(scope.job.timeout);
    const timeout = Math.min(this.timeoutMs, MAX_CONNECT_MS);
    this.connection = new Connection(call.tls, 'http.tls', (secureContext) => {
      return new Agent({ ...dispatcherOptions(this.idempotent), connect: { timeout, secureContext } });
    });
  }

  build(rows: Rows): HttpRequest {
    const { origin, path, basicAuth } = this.url.address(rows[0]!);
    const headers: Record<string, string> = { accept: 'application/json, */*;q=0.5', 'user-agent': 'rowcall' };
    if (basicAuth) headers.authorization = basicAuth;
    this.headers.fill(headers, rows[0]!);
    if (this.body) headers['content-type'] = this.body.contentType(headers['content-type']);
    return { origin, path, headers, body: this.body?.text(rows) };
  }

  describe(rows: Rows): string {
    const body = this.body ? [this.body.describe(rows)] : [];
    return [this.method, this.url.describe(rows[0]!), ...this.headers.describe(rows[0]!), ...body].join(' ');
  }

  async send({ origin, path, headers: own, body }: HttpRequest, idempotencyKey: string): Promise<Answer> {
    const headers = { 'idempotency-key': idempotencyKey, ...own };
    const { client } = this.connection;
    let response;
    try {
      response = await exchange(client, { origin, path, method: this.method, headers, body }, this.timeoutMs);
      if (response.status >= 300) throw this.replies.refusal(response);
    } catch (error) {
      throw error instanceof CallError ? this.connection.failed(client, error) : error;
    }
    return this.replies.read(response);
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}

function urlMapping({ query }: UrlTemplate, call: HttpCall): FieldSource[] {
  return [
    { field: 'URL', source: `template "${maskUrl(call.url)}"` },
    ...query.map(([name, source]) => ({
      field: `?${name}`,
      source: source.isCredential(name) ? 'a credential' : source.description,
    })),
  ];
}

function bodilessWarnings({ job, columns, unusedParameters }: Scope, method: string): string[] {
  const unsent = [
    ...Object.keys(job.mapping).map((field) => `mapping.${field}`),
    ...unusedParameters.map((name) => `parameters.${name}`),
  ];
  const warnings = unsent.map((key) => `${key} is not sent: a ${method} sends only what its URL and query name.`);
  if (!columns.all.some((column) => columns.isUsed(column))) {
    warnings.push(`Every row makes the same request. Name a column in http.url or http.query, or use POST.`);
  }
  return warnings;
}
