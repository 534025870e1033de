import { type ChildProcess, fork } from 'node:child_process';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';
import { type ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import type { PartitionWorker } from '../../../targets/processor';
import type { Findings, HandlerHost } from '../host';
import { BLOCKED_SIGNAL, type FromHandler, type Launch, readReports, REPORTS_FD, type ToHandler } from './messages';

const STDERR = 2;

/** Runs a handler's file in a process of its own. */
export class HandlerProcess implements HandlerHost {
  private readonly child: ChildProcess;
  private readonly listeners = new Map<number, (response: ProcessResponse | 'end') => void>();
  private readonly ended: Promise<Findings & { resultsLost?: true }>;
  private partitions = 0;
  private farewell?: Findings;

  constructor(launch: Launch, cwd: string | undefined) {
    this.child = fork(join(__dirname, 'main.js'), [JSON.stringify(launch)], {
      cwd,
      execArgv: [],
      serialization: 'advanced',
      // Its own process group keeps Ctrl-C away from it, so that its calls in flight can finish.
      detached: true,
      stdio: ['ignore', STDERR, STDERR, 'ipc', 'pipe'],
    });
    readReports(this.child.stdio[REPORTS_FD] as Readable, (message) => this.receive(message));
    this.ended = new Promise((resolve) => {
      this.child.on('error', ({ message }) =>
        resolve({ fault: `${basename(launch.file)} cannot be started: ${message}` }),
      );
      this.child.on('close', (code, signal) =>
        resolve(this.farewell ?? { fault: describeDeath(code, signal), resultsLost: true }),
      );
    });
  }

  start(open: ProcessRequest_Open, send: (response: ProcessResponse) => void): PartitionWorker {
    const partition = ++this.partitions;
    const finished = new Promise<undefined>((resolve) =>
      this.listeners.set(partition, (response) => (response === 'end' ? resolve(undefined) : send(response))),
    );
    this.post({ partition, request: { open, keySeeds: {} } });
    return {
      receive: (request) => this.post({ partition, request }),
      endInput: () => this.post({ partition, request: 'end' }),
      stop: () => this.post({ partition, request: 'stop' }),
      run: async () => {
        const death = await Promise.race([finished, this.ended]);
        this.listeners.delete(partition);
        if (death) send(ProcessResponse.create(death));
      },
    };
  }

  close(): Promise<Findings> {
    this.post('close');
    return this.ended;
  }

  private receive(message: FromHandler): void {
    if ('farewell' in message) this.farewell = message.farewell;
    else this.listeners.get(message.partition)?.(message.response);
  }

  /** A message is lost only if the process has ended, which is reported by itself. */
  private post(message: ToHandler): void {
    this.child.send(message, () => {});
  }
}

function describeDeath(code: number | null, signal: NodeJS.Signals | null): string {
  if (signal === BLOCKED_SIGNAL)
    return 'The handler blocked its process for longer than timeout, in a synchronous call.';
  const death = `The handler's process died with ${signal ?? `exit code ${code}`}`;
  if (signal !== 'SIGABRT' && signal !== 'SIGKILL') return `${death}.`;
  return `${death}, most likely because it ran out of memory. NODE_OPTIONS=--max-old-space-size=MB gives it more.`;
}
