import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { type ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { Job } from '#contracts/job';
import { Config } from '#platform/config';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { Log } from '#platform/log';
import type { PartitionWorker } from '../../targets/processor';
import { ClosureHost } from './closures/closure-host';
import type { HandlerHost } from './host';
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

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  /** Loads the job's handler, and calls none of its functions. @throws InvalidError */
  async check(job: Job): Promise<void> {
    const problem = await this.openHost(job).close();
    if (problem) throw new InvalidError(problem);
  }

  /** The last partition of a host ends only after `teardown`, so that what it flushes is there when the run ends. */
  start(open: ProcessRequest_Open, send: (response: ProcessResponse) => void): PartitionWorker {
    const tenancy = this.tenancyFor(open);
    const worker = tenancy.host.start(open, send);
    clearTimeout(tenancy.linger);
    tenancy.partitions++;
    return {
      receive: (request) => worker.receive(request),
      endInput: () => worker.endInput(),
      stop: () => worker.stop(),
      run: async () => {
        await worker.run();
        tenancy.partitions--;
        const fault = open.morePartitions ? this.letLinger(tenancy) : await this.closeIdle(tenancy.tenant);
        if (fault) send(ProcessResponse.create({ fault }));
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

  private letLinger(tenancy: Tenancy): undefined {
    if (tenancy.partitions === 0) tenancy.linger = setTimeout(() => void this.closeUnattended(tenancy), LINGER_MS);
  }

  private async closeIdle(tenant: string): Promise<string | undefined> {
    const idle = this.of(tenant).filter(({ partitions }) => partitions === 0);
    return (await Promise.all(idle.map((tenancy) => this.close(tenancy)))).find(Boolean);
  }

  private async closeUnattended(tenancy: Tenancy): Promise<void> {
    const problem = await this.close(tenancy);
    if (problem) this.log.failure('handler failed after its last partition', new InvalidError(problem));
  }

  private close(tenancy: Tenancy): Promise<string> {
    clearTimeout(tenancy.linger);
    this.tenancies.delete(tenancy);
    const closed = tenancy.host.close().finally(() => this.closing.delete(closed));
    this.closing.add(closed);
    return closed;
  }
}
