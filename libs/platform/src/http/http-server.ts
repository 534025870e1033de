import { Injectable, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Status } from 'nice-grpc';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Authenticator } from '../access/authenticator';
import { Config } from '../config';
import { hasStatus, InvalidError, messageOf } from '../errors';
import { Log } from '../log';
import { Metrics } from '../metrics';

/** The HTTP port, with the same address, certificate and users as the gRPC one. */
@Injectable()
export class HttpServer implements OnModuleInit, BeforeApplicationShutdown {
  /** Undefined if it is not listening. */
  url?: string;
  private server?: Server;
  private site: RequestListener = (_, response) => void response.writeHead(404).end();

  constructor(
    private readonly config: Config,
    private readonly metrics: Metrics,
    private readonly authenticator: Authenticator,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const { http, tls, listen } = this.config;
    if (!http) return;
    const server = tls ? createSecureServer({ cert: tls.cert, key: tls.key }) : createServer();
    server.on('request', (request, response) => this.answer(request, response));
    try {
      await once(server.listen(http.port, http.host), 'listening');
    } catch (error) {
      const refusal = new InvalidError(`Cannot listen on HTTP port ${http.port}: ${messageOf(error)}`);
      if (http.required) throw refusal;
      return this.log.failure('serving no HTTP; choose a port with --http-port', refusal);
    }
    this.server = server;
    this.url = `${tls ? 'https' : 'http'}://${listen.replace(/\d+$/, String((server.address() as AddressInfo).port))}`;
  }

  /** Hands over every request but those for /metrics. */
  mount(site: RequestListener): void {
    this.site = site;
  }

  beforeApplicationShutdown(): void {
    this.server?.close().closeAllConnections();
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url?.split('?')[0] !== '/metrics') return this.site(request, response);
    try {
      await this.authenticator.authenticate(request.headers.authorization, request.socket);
      const { registry } = this.metrics;
      const text = await registry.metrics();
      response.writeHead(200, { 'content-type': registry.contentType }).end(text);
    } catch (error) {
      const status = hasStatus(error, Status.UNAUTHENTICATED) ? 401 : 503;
      const headers = { 'content-type': 'text/plain', 'www-authenticate': 'Basic realm="rowcall"' };
      response.writeHead(status, headers).end(`${messageOf(error)}\n`);
    }
  }
}
