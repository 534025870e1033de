import { Agent } from 'undici';
import type { HttpCall } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { millis } from '#platform/durations';
import { InvalidError, messageOf } from '#platform/errors';
import type { Cell } from '#platform/rows/cell';
import type { Scope } from '../mapping/scope';
import { secureContextFor } from '../secrets/tls';
import { checkCodes } from '../targets/codes';
import type { Answer, Protocol } from '../targets/protocol';
import { CallError } from '../targets/target';
import { exchange, type Response } from './exchange';
import { HeaderTemplates } from './header-templates';
import { HTTP_CODES, statusError } from './http-errors';
import { JsonBody } from './json-body';
import { bodyText, HTTP_REPLIES, replyFields } from './reply-body';
import { maskUrl, UrlTemplate } from './url-template';

interface HttpRequest {
  origin: string;
  path: string;
  headers: Record<string, string>;
  body: string | undefined;
}

const WITH_BODY = ['POST', 'PUT', 'PATCH'];
const METHODS = ['GET', 'HEAD', 'DELETE', 'OPTIONS', ...WITH_BODY];
const MAX_CONNECT_MS = 10_000;

export class HttpProtocol implements Protocol<HttpRequest> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly replies = HTTP_REPLIES;
  private readonly method: string;
  private readonly url: UrlTemplate;
  private readonly headers: HeaderTemplates;
  private readonly body: JsonBody | undefined;
  private readonly agent: Agent;
  private readonly timeoutMs: number;

  constructor(scope: Scope, call: HttpCall) {
    checkCodes(scope.job, HTTP_CODES);
    this.method = call.method || 'GET';
    if (!METHODS.includes(this.method)) {
      throw new InvalidError(`http.method is "${call.method}". Use one of ${METHODS.join(', ')}.`);
    }
    this.url = new UrlTemplate(scope, call);
    this.headers = new HeaderTemplates(scope, call);
    this.body = WITH_BODY.includes(this.method) ? new JsonBody(scope) : undefined;
    this.mapping = [...urlMapping(this.url, call), ...(this.body?.mapping ?? [])];
    this.warnings = this.body?.warnings ?? bodilessWarnings(scope, call, this.method);

    if (call.tls && !this.url.origin.startsWith('https:')) {
      throw new InvalidError('http.tls is set, but http.url does not start with https://.');
    }
    this.timeoutMs = millis(scope.job.timeout);
    this.agent = new Agent({
      // The job's timeout covers the whole exchange.
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: {
        timeout: Math.min(this.timeoutMs, MAX_CONNECT_MS),
        secureContext: call.tls && secureContextFor(call.tls, 'http.tls'),
      },
    });
  }

  build(cells: readonly Cell[]): HttpRequest {
    const { origin, path, basicAuth } = this.url.address(cells);
    const headers: Record<string, string> = { accept: 'application/json, */*;q=0.5', 'user-agent': 'rowcall' };
    if (this.body) headers['content-type'] = 'application/json';
    if (basicAuth) headers.authorization = basicAuth;
    this.headers.fill(headers, cells);
    return { origin, path, headers, body: this.body?.json(cells) };
  }

  describe(cells: readonly Cell[]): string {
    const body = this.body ? [this.body.describe(cells)] : [];
    return [this.method, this.url.describe(cells), ...this.headers.describe(cells), ...body].join(' ');
  }

  async send(request: HttpRequest, idempotencyKey: string): Promise<Answer> {
    const headers = { 'idempotency-key': idempotencyKey, ...request.headers };
    const response = await exchange(this.agent, { ...request, method: this.method, headers }, this.timeoutMs);
    if (response.status >= 300) throw statusError(response, errorText(response));

    const code = String(response.status);
    try {
      return { code, fields: replyFields(response) };
    } catch (error) {
      throw new CallError(
        'refused',
        code,
        `The call succeeded, but its reply cannot be read: ${messageOf(error)}`,
        'never',
      );
    }
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }
}

function errorText(response: Response): string {
  try {
    return bodyText(response);
  } catch {
    // The status says what matters.
    return '';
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

function bodilessWarnings({ job, columns }: Scope, call: HttpCall, method: string): string[] {
  const templates = [call.url, ...Object.values(call.query), ...Object.values(call.headers)];
  const unsent = [
    ...Object.keys(job.mapping).map((field) => `mapping.${field}`),
    ...Object.keys(job.parameters)
      .filter((name) => !templates.some((template) => template.includes(`{${name}}`)))
      .map((name) => `parameters.${name}`),
  ];
  const warnings = unsent.map((key) => `${key} is not sent: a ${method} sends only what its URL and query name.`);
  if (!columns.all.some((column) => columns.isUsed(column))) {
    warnings.push(`Every row makes the same request. Name a column in http.url or http.query, or use POST.`);
  }
  return warnings;
}
