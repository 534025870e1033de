import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { setMaxListeners } from 'node:events';
import { Config } from '#platform/config';
import { Log } from '#platform/log';
import { Store } from '#platform/store/store';
import { every, pause } from '#platform/waiting';
import { FiringTask } from './firing-task';
import { FolderMemory, FolderScanner } from './folder-scanner';
import { nameOf, type TriggerRecord } from './records';
import { timingOf } from './sightings';
import { Triggers } from './triggers';

const TICK_MS = 200;
const AFTER_ERROR_MS = 2000;

interface Watch {
  memory: FolderMemory;
  /** Set while a scan is under way. */
  scan?: Promise<void>;
  nextAt: number;
}

/**
 * Keeps the time for all triggers. Every server does, and none leads: what they decide is stored only if the trigger
 * has not changed meanwhile.
 */
@Injectable()
export class TriggerLoop implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly watches = new Map<string, Watch>();
  private readonly shutdown = new AbortController();
  private stop?: () => Promise<void>;

  constructor(
    private readonly triggers: Triggers,
    private readonly scanner: FolderScanner,
    private readonly task: FiringTask,
    private readonly store: Store,
    private readonly config: Config,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.shutdown.signal);
  }

  onApplicationBootstrap(): void {
    if (this.config.owner !== '') return;
    this.stop = every(
      TICK_MS,
      () => this.tick().catch((error: unknown) => this.recover(error)),
      () => {},
    );
  }

  async onModuleDestroy(): Promise<void> {
    this.shutdown.abort();
    await this.stop?.();
    for (const { scan } of this.watches.values()) await scan;
  }

  private async tick(): Promise<void> {
    const triggers = await this.triggers.matching('');
    for (const [id, { scan }] of this.watches) {
      if (!scan && !triggers.some((trigger) => trigger.id === id)) this.watches.delete(id);
    }
    for (const trigger of triggers) {
      const { spec, enabled, dueAt } = trigger;
      if (spec.folder && (enabled || dueAt !== null)) this.watch(trigger);
      if (spec.cron && enabled && dueAt! <= this.store.now()) {
        await this.triggers.advance(trigger);
        await this.task.wake();
      }
    }
  }

  /** A scan is not waited for, so that a large file delays no other trigger. */
  private watch(trigger: TriggerRecord): void {
    const watch = this.watches.get(trigger.id) ?? { memory: new FolderMemory(), nextAt: 0 };
    this.watches.set(trigger.id, watch);
    if (watch.scan || (this.store.now() < watch.nextAt && trigger.dueAt === null)) return;
    watch.scan = this.scanner
      .scan(trigger, watch.memory, this.shutdown.signal)
      .catch((error: unknown) => this.recover(error, { trigger: nameOf(trigger) }))
      .finally(() => {
        watch.scan = undefined;
        watch.nextAt = this.store.now() + timingOf(trigger.spec.folder!).poll;
      });
  }

  private async recover(error: unknown, fields?: object): Promise<void> {
    if (!this.shutdown.signal.aborted) this.log.failure('triggers could not be checked', error, fields);
    await pause(AFTER_ERROR_MS, this.shutdown.signal);
  }
}
