import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThanOrEqual } from 'typeorm';
import { Config } from '#platform/config';
import { Dispatcher, type TaskKind } from '#platform/dispatch/dispatcher';
import { codeOf, Refusal } from '#platform/errors';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import { proxyAgent } from '#connectors/proxies/proxy-agent';
import { proxyForUrl } from '#connectors/proxies/proxy-environment';
import type { RunRecord } from '../runs/records';
import { notificationId, NotificationRecord, webhookOf } from '../runs/notification';
import { notificationBody } from '../runs/notification-bodies';

const TIMEOUT_MS = 10_000;
const USUAL_HEADERS = { 'content-type': 'application/json', 'user-agent': 'rowcall' };
const LONGEST_WAIT_MS = 3_600_000;

/** Posts a summary until the receiver accepts it. What a command could not deliver, the next process on its store does. */
@Injectable()
export class NotifyTask implements TaskKind, OnApplicationBootstrap {
  readonly name = 'notifications';
  readonly concurrency = 8;

  constructor(
    private readonly store: Store,
    private readonly dispatcher: Dispatcher,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.dispatcher.serve(this);
  }

  announce(run: RunRecord): void {
    if (run.notify) this.dispatcher.dispatch(this.name, [notificationId(run)]);
  }

  async unfinished(): Promise<string[]> {
    const where = { dueAt: LessThanOrEqual(this.store.now()), ...(this.config.owner && { fromCommand: true }) };
    return (await this.store.read((db) => db.find(NotificationRecord, { select: { id: true }, where }))).map(
      ({ id }) => id,
    );
  }

  async perform(id: string): Promise<void> {
    const notification = await this.store.read((db) => db.findOneBy(NotificationRecord, { id }));
    if (!notification) return;
    const { run, attempts } = notification;
    const problem = await post(notification);
    if (problem) this.log.error('notification not delivered yet', { run, problem });
    const later = { attempts: attempts + 1, dueAt: this.store.now() + Math.min(1000 * 2 ** attempts, LONGEST_WAIT_MS) };
    await this.store.write<unknown>((db) =>
      problem ? db.update(NotificationRecord, { id }, later) : db.delete(NotificationRecord, { id }),
    );
  }
}

/** Says what went wrong, if anything, without quoting the URL or the reply: either may hold a secret. */
async function post({ id, notify, body }: NotificationRecord): Promise<string | undefined> {
  try {
    const { url, headers } = webhookOf(notify);
    const status = await send(
      url,
      { ...USUAL_HEADERS, ...Object.fromEntries(headers), 'idempotency-key': id },
      JSON.stringify(notificationBody(JSON.parse(body), notify.format, url)),
    );
    return status < 300 ? undefined : `HTTP ${status}`;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    const code = codeOf(error);
    return typeof code === 'string' ? code : (error as Error).name;
  }
}

/** Posts through the proxy that a call to `url` would take, and gives the status. */
async function send(url: URL, headers: Record<string, string>, body: string): Promise<number> {
  const { Agent, request } = await import('undici');
  const proxy = proxyForUrl(url);
  const dispatcher = proxy ? await proxyAgent(proxy) : new Agent();
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await request(url, { method: 'POST', headers, body, dispatcher, signal });
    await response.body.dump();
    return response.statusCode;
  } finally {
    await dispatcher.destroy();
  }
}
