import { format } from 'node:util';
import type { ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import { millis } from '#platform/durations';
import type { Context, JobContext } from '../../../../../handler';
import { CallProcessor } from '../../calling/call-processor';
import type { Partition } from '../../calling/partition';
import { redact } from '#job/secrets/secrets';
import { HandlerProtocol, type Callee } from './handler-protocol';
import type { Findings, HandlerHost } from './host';
import { describeThrown } from './source-line';

export interface HandlerModule {
  handle: (rows: unknown, ctx: Context) => unknown;
  setup?: (ctx: JobContext) => unknown;
  teardown?: (ctx: JobContext) => unknown;
}

/** A handler whose functions are in this process. `setup` runs before its first call, and so not in a dry run. */
export class LoadedHandler implements HandlerHost, Callee {
  readonly handle: HandlerModule['handle'];
  private readonly processor = new CallProcessor((scope) => {
    scope.secrets.env = this.env;
    return new HandlerProtocol(scope, this);
  });
  private opened?: { ctx: JobContext; problem: Promise<string> };
  private timeoutMs = 0;

  /** `env` holds the secrets. */
  constructor(
    private readonly module: HandlerModule,
    private readonly env = process.env,
    readonly enter: Callee['enter'] = (_, work) => work(),
  ) {
    this.handle = module.handle;
  }

  start(open: ProcessRequest_Open, send: (response: ProcessResponse) => void): Partition {
    this.timeoutMs = millis(open.job?.timeout);
    return this.processor.start(open, send);
  }

  setUp(ctx: JobContext): Promise<string> {
    return (this.opened ??= { ctx, problem: this.runHook('setup', ctx) }).problem;
  }

  async close(): Promise<Findings> {
    if (!this.opened || (await this.opened.problem)) return {};
    // Every partition has ended, and only they can add to the run's log.
    const log = (...values: unknown[]): void => console.error('%s', redact(format(...values)));
    return { fault: await this.runHook('teardown', { ...this.opened.ctx, log }) };
  }

  private async runHook(name: 'setup' | 'teardown', ctx: JobContext): Promise<string> {
    let timer: NodeJS.Timeout | undefined;
    const late = `The handler's ${name} did not finish within ${this.timeoutMs} ms. If it needs longer, raise timeout.`;
    const overdue = new Promise<string>((resolve) => (timer = setTimeout(resolve, this.timeoutMs, late)));
    try {
      return await Promise.race([Promise.resolve(this.module[name]?.(ctx)).then(() => ''), overdue]);
    } catch (error) {
      return `The handler's ${name} failed: ${describeThrown(error)}`;
    } finally {
      clearTimeout(timer);
    }
  }
}
