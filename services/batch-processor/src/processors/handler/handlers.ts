import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { type ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { Config } from '#platform/config';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { Log } from '#platform/log';
import type { PartitionWorker } from '../../targets/processor';
import { ClosureHost } from './closures/closure-host';
import type { Findings, HandlerHost } from './host';
import { HandlerProcess } from './isolation/handler-process';
import { locateHandler } from './trust';

/** How long a host that has no partition waits for one, while its try has more to come. */
const LINGER_MS = 2000;

interface Tenancy {
  host: HandlerHost;
  /** The try that it serves. */
  tenant: string;
  partitions: number;
  linger?: NodeJS.Timeout;
}

/** Gives each try hosts of its own, so that a handler that goes wrong harms no other run, and a fix is loaded. */
@Injectable()
export class Handlers implements OnApplicationShutdown {
  private readonly tenancies = new Set<Tenancy>();
  private readonly closing = new Set<Promise<unknown>>();
  /** By tenant, the findings of hosts that closed while they had no partition. A later partition reports them. */
  private readonly unreported = new LRUCache<string, Promise<Findings>[]>({ max: 10_000 });
  /** The tenants for which a partition with no successor has ended. Any other may then be the last, so no host lingers. */
  private readonly ending = new LRUCache<string, true>({ max: 10_000 });

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** Loads the job's handler, and calls none of its functions. @throws InvalidError */
  async check(job: Job): Promise<void> {
    const { fault } = await this.openHost(job).close();
    if (fault) throw new InvalidError(fault);
  }

  /** The last partition of a host ends only after `teardown`, so that what it flushes or finds counts for the run. */
  start(open: ProcessRequest_Open, send: (response: ProcessResponse) => void): PartitionWorker {
    const tenancy = this.tenancyFor(open);
    let hasSuccessor = open.morePartitions;
    const worker = tenancy.host.start(open, (response) => {
      if (response.fault) hasSuccessor = false;
      send(response);
    });
    clearTimeout(tenancy.linger);
    tenancy.partitions++;
    return {
      receive(request) {
        if (request.stop && !request.stop.finishRetries) hasSuccessor = false;
        worker.receive(request);
      },
      endInput: () => worker.endInput(),
      stop: () => worker.stop(),
      run: async () => {
        await worker.run();
        tenancy.partitions--;
        if (!hasSuccessor) this.ending.set(tenancy.tenant, true);
        if (!this.ending.has(tenancy.tenant)) return this.letLinger(tenancy);
        for (const findings of await this.closeIdle(tenancy.tenant)) send(ProcessResponse.create(findings));
      },
    };
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([...this.closing, ...[...this.tenancies].map((tenancy) => this.closeUnattended(tenancy))]);
  }

  private openHost({ handler, timeout }: Job): HandlerHost {
    if (handler!.closure) {
      if (this.config.closures) return new ClosureHost(this.config.closures);
      throw new InvalidError(
        "This job's handler is a function of the program that started it, so only that program can run it.",
      );
    }
    const file = locateHandler(handler!.file, this.config);
    return new HandlerProcess({ file, timeoutMs: millis(timeout) }, this.config.files);
  }

  private tenancyFor({ job, executionId, try: number }: ProcessRequest_Open): Tenancy {
    const tenant = `${executionId}/${number}`;
    const own = this.of(tenant).sort((a, b) => a.partitions - b.partitions);
    // Partitions that find their concurrency together must be in one place.
    const most = job!.adaptive ? 1 : this.config.threads;
    if (own[0] && (own[0].partitions === 0 || own.length >= most)) return own[0];
    const tenancy = { host: this.openHost(job!), tenant, partitions: 0 };
    this.tenancies.add(tenancy);
    return tenancy;
  }

  private of(tenant: string): Tenancy[] {
    return [...this.tenancies].filter((tenancy) => tenancy.tenant === tenant);
  }

  private letLinger(tenancy: Tenancy): void {
    if (tenancy.partitions === 0) tenancy.linger = setTimeout(() => void this.closeUnattended(tenancy), LINGER_MS);
  }

  private closeIdle(tenant: string): Promise<Findings[]> {
    const idle = this.of(tenant).filter(({ partitions }) => partitions === 0);
    const earlier = this.unreported.get(tenant) ?? [];
    this.unreported.delete(tenant);
    return Promise.all([...earlier, ...idle.map((tenancy) => this.close(tenancy))]);
  }

  private async closeUnattended(tenancy: Tenancy): Promise<void> {
    const findings = this.close(tenancy);
    this.unreported.set(tenancy.tenant, [...(this.unreported.get(tenancy.tenant) ?? []), findings]);
    const { fault } = await findings;
    if (fault) this.log.failure('handler failed after its last partition', new InvalidError(fault));
  }

  private close(tenancy: Tenancy): Promise<Findings> {
    clearTimeout(tenancy.linger);
    this.tenancies.delete(tenancy);
    const closed = tenancy.host.close().finally(() => this.closing.delete(closed));
    this.closing.add(closed);
    return closed;
  }
}
