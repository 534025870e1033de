import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Status } from 'nice-grpc';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { BatchProcessorError } from '#sdk';
import { Config } from '#platform/config';
import { Refusal } from '#platform/errors';
import { HttpServer } from '#platform/http/http-server';
import { Log } from '#platform/log';
import { bridge } from './bridge';
import { requireLoopbackHost, requireSameOrigin, SECURITY_HEADERS } from './browser-policy';
import { Callers } from './callers';
import { jobFiles } from './job-files';
import { sendPage } from './pages';
import { readBody } from './requests';
import { sendRefusal } from './responses';
import { download, upload } from './transfers';

const MAX_FORM_KILOBYTES = 16;

/** The console on the HTTP port. A GET only ever gets the bundle, and all that touches data is a POST. */
@Injectable()
export class Site implements OnModuleInit {
  constructor(
    private readonly http: HttpServer,
    private readonly callers: Callers,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.http.mount((request, response) => void this.answer(request, response));
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const gone = new AbortController();
    response.setHeaders(SECURITY_HEADERS).once('close', () => gone.abort());
    try {
      await this.route(request, response, gone.signal);
    } catch (error) {
      if (gone.signal.aborted) return;
      request.resume();
      if (error instanceof Refusal || error instanceof BatchProcessorError) return sendRefusal(response, error);
      this.log.failure('console request failed', error);
      sendRefusal(response, { code: Status.INTERNAL, message: "Internal error. The server's log has the details." });
    }
  }

  private async route(request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
    if (this.config.loopbackOnly) requireLoopbackHost(request);
    const [path = '', query] = (request.url ?? '').split(/\?(.*)/);
    if (request.method !== 'POST') return sendPage(path, response);
    requireSameOrigin(request);

    // Only a form lets the browser stream a download to disk, and a form can set no header.
    const form = path === '/download' ? new URLSearchParams(await readBody(request, MAX_FORM_KILOBYTES)) : undefined;
    const reach = await this.callers.admit(request, form?.get('authorization') || request.headers.authorization);
    const exchange = { request, response, reach, signal };
    if (form) return download(form, exchange);
    if (path.startsWith('/job-file/')) return jobFiles(path.slice('/job-file/'.length), exchange);
    return path === '/upload' ? upload(new URLSearchParams(query), exchange) : bridge(path, exchange);
  }
}
