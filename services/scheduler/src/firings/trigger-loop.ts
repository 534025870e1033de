import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Chores } from '#platform/chores';
import { Config } from '#platform/config';
import { Store } from '#platform/store/store';
import { Peers } from '#platform/grpc/peers';
import { FiringTask } from './firing-task';
import { Firings } from './firings';
import { FolderMemory, FolderScanner } from './folder-scanner';
import { nameOf, type TriggerRecord } from '../triggers/records';
import { timingOf } from '../triggers/sightings';
import { Triggers } from './triggers';
import { pruneFirings } from './firing-history';

const TICK_MS = 200;
const RESTARTS_MS = 1000;
const PRUNING_MS = 60 * 60_000;

/**
 * Keeps the time for all triggers. Every server does, and none leads: what they decide is stored only if the trigger
 * has not changed meanwhile.
 */
@Injectable()
export class TriggerLoop implements OnApplicationBootstrap {
  private readonly folders = new Map<string, FolderMemory>();

  constructor(
    private readonly triggers: Triggers,
    private readonly firings: Firings,
    private readonly scanner: FolderScanner,
    private readonly task: FiringTask,
    private readonly store: Store,
    private readonly peers: Peers,
    private readonly config: Config,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    if (this.config.owner) return;
    this.chores.repeat('checking triggers', TICK_MS, () => this.tick());
    this.chores.repeat('following restarted runs', RESTARTS_MS, () => this.firings.followRestarts());
    this.chores.repeat('pruning firings', PRUNING_MS, () => pruneFirings(this.store, this.peers));
  }

  private async tick(): Promise<void> {
    const triggers = await this.triggers.matching('');
    for (const [id, { isBeingScanned }] of this.folders) {
      if (!isBeingScanned && !triggers.some((trigger) => trigger.id === id)) this.folders.delete(id);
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
    const memory = this.folders.get(trigger.id) ?? new FolderMemory();
    this.folders.set(trigger.id, memory);
    if (memory.isBeingScanned || (this.store.now() < memory.nextScanAt && trigger.dueAt === null)) return;
    memory.isBeingScanned = true;
    const scan = (shutdown: AbortSignal) => this.scanner.scan(trigger, memory, shutdown);
    void this.chores.once('scanning a folder', scan, { trigger: nameOf(trigger) }).then(() => {
      memory.isBeingScanned = false;
      memory.nextScanAt = this.store.now() + timingOf(trigger.spec.folder!).poll;
    });
  }
}
