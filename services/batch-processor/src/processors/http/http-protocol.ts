import type { HttpCall } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { InvalidError } from '#platform/errors';
import type { Scope } from '../../mapping/scope';
import { checkCodes } from '../../targets/codes';
import type { Answer } from '../../targets/answer';
import { isIdempotent, type Protocol, type Rows, TOKEN_SHOWN } from '../../targets/protocol';
import type { Key } from '../../targets/target';
import { RequestBody } from './body/request-body';
import { HeaderTemplates } from './header-templates';
import type { OutgoingRequest } from '../../network/http-client';
import { HTTP_CODES } from '../../network/http-errors';
import { HttpPager } from './http-pager';
import { HttpReplies } from './http-replies';
import { checkSameRequest } from './same-request';
import { Sender } from './sender';
import { maskUrl, UrlTemplate } from './url-template';

const METHODS = ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'POST', 'PUT', 'PATCH'];

export class HttpProtocol implements Protocol<OutgoingRequest> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly replies: HttpReplies;
  readonly idempotent: boolean;
  readonly rowsChooseHost: boolean;
  readonly pager: HttpPager;
  private readonly method: string;
  private readonly url: UrlTemplate;
  private readonly headers: HeaderTemplates;
  private readonly body: RequestBody | undefined;
  private readonly tokenShown: string[];
  private readonly sender: Sender;

  constructor(scope: Scope, call: HttpCall) {
    checkCodes(scope.job, HTTP_CODES);
    this.method = call.method || 'GET';
    if (!METHODS.includes(this.method)) {
      throw new InvalidError(`http.method is "${call.method}". Use one of ${METHODS.join(', ')}.`);
    }
    this.idempotent = isIdempotent(scope.job, !['POST', 'PATCH'].includes(this.method));
    this.rowsChooseHost = call.allowHosts.length > 0;
    this.replies = new HttpReplies(scope);
    this.url = new UrlTemplate(scope, call);
    this.headers = new HeaderTemplates(scope, call);
    this.body = RequestBody.of(scope, call, this.method);
    this.pager = new HttpPager(call, this.body !== undefined);
    this.mapping = [...urlMapping(this.url, call), ...(this.body?.mapping ?? [])];
    this.warnings = [
      ...(this.body?.warnings ?? bodilessWarnings(scope, this.method)),
      ...checkSameRequest(scope, call, this.method),
    ];

    this.tokenShown = scope.job.auth ? [TOKEN_SHOWN] : [];
    this.sender = new Sender(scope, call, this.url, this.idempotent, (response) => this.replies.refusal(response));
  }

  build(rows: Rows): OutgoingRequest {
    const deletes = this.method === 'DELETE';
    if (!this.body && (deletes || this.headers.areStatic)) this.url.requireFilters(rows[0]!, deletes);
    const { origin, path, basicAuth } = this.url.address(rows[0]!);
    const headers: Record<string, string> = { accept: 'application/json, */*;q=0.5', 'user-agent': 'rowcall' };
    if (basicAuth) headers.authorization = basicAuth;
    this.headers.fill(headers, rows[0]!);
    if (this.body) headers['content-type'] = this.body.contentType(headers['content-type']);
    return { origin, path, method: this.method, headers, body: this.body?.text(rows) };
  }

  describe(rows: Rows): string {
    const body = this.body ? [this.body.text(rows, { masked: true })] : [];
    const headers = [...this.tokenShown, ...this.headers.describe(rows[0]!)];
    return [this.method, this.url.describe(rows[0]!), ...headers, ...body].join(' ');
  }

  async send(request: OutgoingRequest, key: Key, _?: AbortSignal, token?: string): Promise<Answer> {
    const headers: Record<string, string> = { 'idempotency-key': String(key), ...request.headers };
    if (token) headers.authorization = `Bearer ${token}`;
    return this.replies.read(await this.sender.send({ ...request, headers }));
  }

  close(): Promise<void> {
    return this.sender.close();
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

function bodilessWarnings({ job, unusedParameters }: Scope, method: string): string[] {
  const unsent = [
    ...Object.keys(job.mapping).map((field) => `mapping.${field}`),
    ...unusedParameters.map((name) => `parameters.${name}`),
  ];
  return unsent.map((key) => `${key} is not sent: a ${method} sends only what its URL and query name.`);
}
