import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Chores } from '#platform/chores';
import { Config } from '#platform/config';
import { Store } from '#platform/store/store';
import { FiringTask } from './firing-task';
import { Firings } from './firings';
import { FolderMemory, FolderScanner } from './folder-scanner';
import { nameOf, type TriggerRecord } from '../triggers/records';
import { timingOf } from '../triggers/sightings';
import { Triggers } from './triggers';

const TICK_MS = 200;
const RESTARTS_MS = 1000;

interface Watch {
  memory: FolderMemory;
  scanning: boolean;
  nextAt: number;
}

/**
 * Keeps the time for all triggers. Every server does, and none leads: what they decide is stored only if the trigger
 * has not changed meanwhile.
 */
@Injectable()
export class TriggerLoop implements OnApplicationBootstrap {
  private readonly watches = new Map<string, Watch>();

  constructor(
    private readonly triggers: Triggers,
    private readonly firings: Firings,
    private readonly scanner: FolderScanner,
    private readonly task: FiringTask,
    private readonly store: Store,
    private readonly config: Config,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    if (this.config.owner) return;
    this.chores.repeat('checking triggers', TICK_MS, () => this.tick());
    this.chores.repeat('following restarted runs', RESTARTS_MS, () => this.firings.followRestarts());
  }

  private async tick(): Promise<void> {
    const triggers = await this.triggers.matching('');
    for (const [id, { scanning }] of this.watches) {
      if (!scanning && !triggers.some((trigger) => trigger.id === id)) this.watches.delete(id);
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
    const watch = this.watches.get(trigger.id) ?? { memory: new FolderMemory(), scanning: false, nextAt: 0 };
    this.watches.set(trigger.id, watch);
    if (watch.scanning || (this.store.now() < watch.nextAt && trigger.dueAt === null)) return;
    watch.scanning = true;
    const scan = (shutdown: AbortSignal) => this.scanner.scan(trigger, watch.memory, shutdown);
    void this.chores.once('scanning a folder', scan, { trigger: nameOf(trigger) }).then(() => {
      watch.scanning = false;
      watch.nextAt = this.store.now() + timingOf(trigger.spec.folder!).poll;
    });
  }
}
