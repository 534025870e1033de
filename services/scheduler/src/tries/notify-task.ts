import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThanOrEqual } from 'typeorm';
import { Config } from '#platform/config';
import { Dispatcher, type TaskKind } from '#platform/dispatch/dispatcher';
import { codeOf, Refusal } from '#platform/errors';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import type { RunRecord } from '../runs/records';
import { notificationId, NotificationRecord, requestFor } from '../runs/notification';

const TIMEOUT_MS = 10_000;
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
    const request = requestFor(notify, body);
    request.headers.set('idempotency-key', id);
    const response = await fetch(request, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    await response.body?.cancel();
    return response.ok ? undefined : `HTTP ${response.status}`;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    const code = codeOf((error as Error).cause);
    return typeof code === 'string' ? code : (error as Error).name;
  }
}
