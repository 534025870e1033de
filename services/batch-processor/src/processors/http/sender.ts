import type { HttpCall } from '#contracts/job';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import type { Scope } from '../../mapping/scope';
import { httpProxies } from '../../network/http-proxies';
import { Connection } from '../../targets/connection';
import { CallError } from '../../targets/target';
import type { Response } from '../../network/response';
import { HttpClient, type OutgoingRequest } from '../../network/http-client';
import { followRedirects } from '../../network/redirects';
import type { UrlTemplate } from './url-template';

/** Gets a job's requests to its service: with its TLS settings, through its proxy and along redirects. */
export class Sender {
  private readonly connection: Connection<HttpClient>;
  private readonly timeoutMs: number;
  private readonly mayRead: (url: URL) => boolean;
  private readonly rowsChooseHost: boolean;

  /** `errorOf` says what a response that is no success means. @throws InvalidError */
  constructor(
    scope: Scope,
    call: HttpCall,
    { origin, allowed }: UrlTemplate,
    idempotent: boolean,
    private readonly errorOf: (response: Response) => CallError,
  ) {
    if (call.tls && origin?.startsWith('http:')) {
      throw new InvalidError('http.tls is set, but http.url does not start with https://.');
    }
    const proxyFor = httpProxies(scope, call.proxy);
    // This finds a proxy that is written wrongly before any call.
    proxyFor(origin ?? 'https://any.invalid');

    const timeoutMs = (this.timeoutMs = millis(scope.job.timeout));
    this.connection = new Connection(call.tls, 'http.tls', (secureContext) => {
      return new HttpClient({ proxyFor, secureContext, timeoutMs, idempotent });
    });
    this.rowsChooseHost = origin === undefined;
    // A client certificate is a credential too, and every connection would present it.
    this.mayRead = (url) => !call.tls?.cert && allowed.allows(url);
  }

  /** @throws CallError unless the response is a success. */
  async send(request: OutgoingRequest): Promise<Response> {
    const { client } = this.connection;
    try {
      const response = await followRedirects(client, request, this.timeoutMs, this.mayRead);
      if (response.status < 300) return response;
      throw this.errorOf(response);
    } catch (cause) {
      if (!(cause instanceof CallError)) throw cause;
      const error = this.connection.failed(client, cause);
      throw this.rowsChooseHost ? ofOneHost(error) : error;
    }
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}

/** A bad certificate or a refused login at one row's host says nothing of the others, and must not end the run. */
function ofOneHost(error: CallError): CallError {
  const { kind, code, message } = error;
  if (kind === 'misconfigured') return new CallError('refused', code, message, 'never');
  return code === '401' ? new CallError('forbidden', code, message) : error;
}
