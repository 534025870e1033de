import type { Command } from 'commander';
import { Run as RunMessage } from '#contracts/run';
import type { Run, WaitOptions } from '#sdk';
import { maskUrl } from '#job/jobs/credentials';
import { changes } from '../display/changes';
import { printJson } from '../display/json';
import { Progress } from '../display/progress';
import { advice, briefWarnings, opening, outcome, samples } from '../display/summary';
import { say } from '../display/terminal';
import { EXIT_CODES } from '../exit-codes';

// Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm.
const ECHO_MS = 50;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Keeps the user company while a try runs: shows its progress, takes Ctrl-C, and says how it ended. */
export class Attendant implements WaitOptions {
  private readonly interrupted = new AbortController();
  private readonly progress = new Progress(process.stderr);
  private interruptedAt = 0;
  private opened?: Run;
  private latest?: Run;
  readonly signal: AbortSignal = this.interrupted.signal;

  constructor() {
    for (const signal of SIGNALS) process.on(signal, () => this.interrupt(signal));
  }

  readonly onProgress = (run: Run): void => {
    if (!this.opened) say(...opening((this.opened = run)));
    const news = changes(this.latest ?? run, run);
    this.latest = run;
    const atWork = run.result === 'UNSPECIFIED' && run.state !== 'PAUSED';
    if (news.length > 0 || !atWork) this.progress.clear();
    say(...news);
    if (atWork) this.progress.update(run.rows, run.wait, run.report.cost);
  };

  /** `written` are the files that the try has delivered, and `again` says how to submit it again. */
  conclude(command: Command, run: Run, written: string[], again: string): void {
    // A workflow opens with no warnings, since those that it has then are an earlier try's.
    const late = run.report.warnings.slice(run.nodes.length > 0 ? 0 : this.opened?.report.warnings.length);
    const details = this.opened ? [...samples(run.report), ...briefWarnings(late, run.id)] : [];
    const files = written.map((file) => `Wrote ${file}`);
    const flags = connectionFlags(command);
    if (run.result === 'COMPLETED' && !run.dryRun && written.length === 0 && !run.nodes.length) {
      files.push(`"rowcall output ${run.id}${flags}" prints its results.`);
    }
    say(...details, ...outcome(run), ...files, ...advice(run, flags, again));
    if (command.opts().json) printJson('Run', RunMessage, run);
    process.exitCode = EXIT_CODES[run.result];
  }

  private interrupt(signal: NodeJS.Signals): void {
    if (this.signal.aborted) {
      if (performance.now() - this.interruptedAt <= ECHO_MS) return;
      process.on('exit', () => yieldToSignals(signal)).exit(EXIT_CODES.STOPPED);
    }
    process.on('exit', () => yieldToSignals());
    this.interruptedAt = performance.now();
    this.progress.clear();
    say('Stopping: calls in flight will finish and be saved. Press Ctrl-C again to exit at once.');
    this.interrupted.abort();
  }
}

/** Node's exit waits for system calls, which a frozen disk or name server never ends. A signal that nobody handles does not. */
function yieldToSignals(repeated?: NodeJS.Signals): void {
  if (!process.getActiveResourcesInfo().some((it) => /^(FSReq|GetAddrInfo)/.test(it))) return;
  for (const signal of SIGNALS) process.removeAllListeners(signal);
  if (repeated) process.kill(process.pid, repeated);
}

/** The flags that another command needs in order to find the same runs. */
export function connectionFlags(command: Command): string {
  return ['data', 'database', 'server']
    .filter((name) => command.getOptionValueSource(name) === 'cli')
    .map((name) => ` --${name} ${maskUrl(String(command.getOptionValue(name)))}`)
    .join('');
}
