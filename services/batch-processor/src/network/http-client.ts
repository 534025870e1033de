import type { SecureContext } from 'node:tls';
import { Agent, buildConnector, type Dispatcher } from 'undici';
import { messageOf } from '#platform/errors';
import type { ProxyChoice } from './http-proxies';
import { describeProxy, loginHeader, type Proxy } from '#connectors/proxies/proxy';
import { declinedBy, proxysOwnError } from './proxy-answers';
import { CallError } from '../targets/target';
import { dispatcherOptions, exchange } from './exchange';
import type { Response } from './response';

export interface OutgoingRequest {
  origin: string;
  /** With the query. */
  path: string;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

export interface ClientSettings {
  proxyFor: ProxyChoice;
  secureContext: SecureContext | undefined;
  timeoutMs: number;
  idempotent: boolean;
}

const MAX_CONNECT_MS = 10_000;

/** Keeps connections, and sends each request straight to its origin or through a proxy. */
export class HttpClient {
  private readonly direct: Agent;
  private readonly connect: buildConnector.connector;
  private readonly connectMs: number;
  /** Has the connections to proxies, which the job's TLS settings do not apply to. */
  private toProxies: Agent | undefined;
  private tunnels: Agent | undefined;

  constructor(private readonly settings: ClientSettings) {
    this.connectMs = Math.min(settings.timeoutMs, MAX_CONNECT_MS);
    this.connect = buildConnector({ timeout: this.connectMs, secureContext: settings.secureContext });
    this.direct = this.agent(this.connect);
  }

  /** @throws CallError if the origin gives no response. */
  send(request: OutgoingRequest, timeoutMs: number): Promise<Response> {
    const proxy = this.proxyFor(request.origin);
    if (!proxy) return exchange(this.direct, request, timeoutMs);
    // Proxies commonly open tunnels to port 443 alone, so plain HTTP is handed to them as it is.
    if (request.origin.startsWith('http:')) return this.forward(proxy, request, timeoutMs);
    this.tunnels ??= this.agent((options, done) => {
      this.openTunnel(options).then(
        (httpSocket) => this.connect({ ...options, httpSocket }, done),
        (error: Error) => done(error, null),
      );
    });
    return exchange(this.tunnels, request, timeoutMs);
  }

  /** Lets requests in flight finish. */
  async close(): Promise<void> {
    await Promise.all([this.direct.close(), this.tunnels?.close()]);
    await this.toProxies?.close();
  }

  private proxyFor(origin: string): Proxy | undefined {
    try {
      return this.settings.proxyFor(origin);
    } catch (error) {
      throw new CallError('misconfigured', 'UNAVAILABLE', messageOf(error));
    }
  }

  private async forward(proxy: Proxy, request: OutgoingRequest, timeoutMs: number): Promise<Response> {
    const { origin, path } = request;
    const headers = { host: new URL(origin).host, ...request.headers, ...loginHeader(proxy) };
    const forwarded = { ...request, origin: proxy.origin, path: origin + path, headers };
    const response = await exchange(this.proxyAgent, forwarded, timeoutMs).catch((error: unknown) => {
      if (!(error instanceof CallError) || error.kind !== 'unsent') throw error;
      throw outOfReach(proxy, error);
    });
    const error = proxysOwnError(proxy, response, origin);
    if (error) throw error;
    return response;
  }

  private async openTunnel({ hostname, port }: buildConnector.Options): Promise<buildConnector.Options['httpSocket']> {
    const authority = `${hostname.includes(':') ? `[${hostname}]` : hostname}:${port || 443}`;
    const { origin } = new URL(`https://${authority}`);
    const proxy = this.proxyFor(origin)!;
    const headers = { host: authority, ...loginHeader(proxy) };
    const request = { origin: proxy.origin, path: authority, headers, signal: AbortSignal.timeout(this.connectMs) };
    const { statusCode, socket }: Dispatcher.ConnectData = await this.proxyAgent.connect(request).catch((error) => {
      throw outOfReach(proxy, error);
    });
    if (statusCode < 300) return socket as buildConnector.Options['httpSocket'];
    socket.on('error', () => {}).destroy();
    throw declinedBy(proxy, statusCode, origin);
  }

  private get proxyAgent(): Agent {
    return (this.toProxies ??= this.agent(buildConnector({ timeout: this.connectMs })));
  }

  private agent(connect: buildConnector.connector): Agent {
    return new Agent({ ...dispatcherOptions(this.settings.idempotent), connect });
  }
}

function outOfReach(proxy: Proxy, cause: unknown): CallError {
  return new CallError('unsent', 'UNAVAILABLE', `The ${describeProxy(proxy)} does not answer. ${messageOf(cause)}`);
}
