// The entry point of a handler's process.
import { relative } from 'node:path';
import type { Partition } from '../../../calling/partition';
import { presentable } from '../../../targets/wording';
import type { HandlerModule, LoadedHandler } from '../loaded-handler';
import { describeThrown, sourceLine } from '../source-line';
import { Leaks } from './leaks';
import { loadHandler } from './load';
import { type FromHandler, type Launch, type ToHandler, writeReport } from './messages';
import { die, Watchdog } from './watchdog';

/** Compiling a large project takes longer than a call may. */
const LOADING_MS = 30_000;

/** Sending results before a call is worth its cost this often: once a millisecond, and so many times in a burst. */
const EARLY_SENDS = 200;

/** How long work that the handler did not await may go on after `teardown`. A client that is left open takes all of it. */
const LAST_WORK_MS = 2000;

const launch = JSON.parse(process.argv.splice(2)[0]!) as Launch;
const loadingMs = Math.max(LOADING_MS, launch.timeoutMs);
const partitions = new Map<number, Partition>();
const leaks = new Leaks();
let host: LoadedHandler | undefined;
/** The first error that no row was waiting for. */
let leak = '';
let hasLeft = false;
let nextEarlySend = -Infinity;

const watchdog = new Watchdog(loadingMs, () =>
  leave(`The handler kept its process busy for longer than timeout${sourceLine(new Error())}.`),
);
// A client's own frames often fill the ten that Node keeps.
Error.stackTraceLimit = 50;
// A service manager signals every process of a server, and the server then ends this one in good order.
process.on('SIGTERM', () => {});
process.on('disconnect', die);
process.on('exit', (code) => leave(`The handler called process.exit(${code})${sourceLine(new Error())}.`));
process.on('unhandledRejection', (error) => onLeak(leaks.blame(error)));
process.on('uncaughtException', (error) =>
  onLeak(
    `The handler threw outside any call, so a row may count as succeeded whose work has failed: ${describeThrown(error)}.`,
  ),
);

const loaded = load();
process.on('message', (message: ToHandler) => void loaded.then((module) => obey(message, module)));

async function load(): Promise<HandlerModule> {
  const refuse = (reason: string): never => exit(`${relative('.', launch.file)} cannot be loaded: ${reason}`);
  using _ = setTimeout(refuse, loadingMs, `It takes more than ${loadingMs} ms.`);
  return await loadHandler(launch.file).catch((error: unknown) => refuse(describeThrown(error)));
}

async function obey(message: ToHandler, module: HandlerModule): Promise<void> {
  if (message === 'close') {
    const problem = await host?.close();
    if (host) await lastWork();
    // Node reports a leaked promise at the end of the turn.
    return void setImmediate(() => exit(leak || problem || ''));
  }
  const { partition: id, request } = message;
  if (request === 'end') return partitions.get(id)?.endInput();
  if (request === 'stop') return partitions.get(id)?.stop();
  if (!request.open) return partitions.get(id)?.receive(request);

  host ??= hostOf(module);
  const partition = host.start(request.open, (response) => report({ partition: id, response }));
  partitions.set(id, partition);
  if (leak) partition.giveUp(leak);
  await partition.run().catch((error: unknown) => exit(describeThrown(error)));
  partitions.delete(id);
  report({ partition: id, response: 'end' });
}

/** Waits until the process has nothing left to do, so that work in the background is not cut off and its failure is seen. */
function lastWork(): Promise<unknown> {
  process.channel?.unref();
  return new Promise((resolve) => {
    process.once('beforeExit', resolve);
    setTimeout(resolve, LAST_WORK_MS).unref();
  });
}

/** A process that only checks that the handler loads does without the code that calls it. */
function hostOf(module: HandlerModule): LoadedHandler {
  const { LoadedHandler } = require('../loaded-handler') as typeof import('../loaded-handler');
  watchdog.allow(launch.timeoutMs);
  const { handle } = module;
  return new LoadedHandler({
    ...module,
    handle(rows, ctx) {
      watchdog.beat();
      sendFinishedRows();
      return leaks.watch(ctx.line, () => handle(rows, ctx));
    },
  });
}

/** A call may kill the process outright, as by running out of memory. Rows that had finished are then not lost. */
function sendFinishedRows(): void {
  const now = performance.now();
  if (now < nextEarlySend) return;
  nextEarlySend = Math.max(nextEarlySend, now - EARLY_SENDS) + 1;
  for (const partition of partitions.values()) partition.flush();
}

/** The calls in flight finish, and no others start. */
function onLeak(problem: string): void {
  leak ||= presentable(problem);
  for (const partition of partitions.values()) partition.giveUp(leak);
}

function report(message: FromHandler): void {
  try {
    watchdog.excuse(() => writeReport(message));
  } catch {
    die();
  }
}

/** Sends the results that are finished and names the calls that are not, without waiting for anything. */
function leave(problem: string): void {
  if (hasLeft) return;
  hasLeft = true;
  const farewell = presentable(problem);
  for (const partition of partitions.values()) partition.breakOff(farewell);
  report({ farewell });
}

function exit(problem: string): never {
  leave(problem);
  process.exit();
}
