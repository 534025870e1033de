// The entry point of a handler's process.
import { relative } from 'node:path';
import { type LateFailure, ProcessResponse } from '#contracts/batch_processor';
import type { InputFile } from '#contracts/dataset';
import type { Partition } from '../../../calling/partition';
import { presentable } from '../../../targets/wording';
import type { Findings } from '../host';
import type { HandlerModule, LoadedHandler } from '../loaded-handler';
import { describeThrown, sourceLine } from '../source-line';
import { BackgroundWork } from './background-work';
import { awaitLastWork, blame } from './leaks';
import { loadHandler } from './load';
import { type FromHandler, type Launch, type ToHandler, writeReport } from './messages';
import { die, Watchdog } from './watchdog';

/** Compiling a large project takes longer than a call may. */
const LOADING_MS = 30_000;

/** Sending results before a call is worth its cost this often: once in so many milliseconds, and so many times in a burst. */
const [EARLY_SEND_MS, EARLY_SENDS] = [20, 200];

const launch = JSON.parse(process.argv.splice(2)[0]!) as Launch;
const loadingMs = Math.max(LOADING_MS, launch.timeoutMs);
const partitions = new Map<number, Partition>();
let background: BackgroundWork | undefined;
let host: LoadedHandler | undefined;
/** Of the input, for messages. */
let files: InputFile[] = [];
/** The first error that no row was waiting for. */
let leak = '';
/** Those that wait for a partition to carry them, or for the farewell. */
let lateFailures: LateFailure[] = [];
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
process.on('unhandledRejection', (error, promise) =>
  onLeak(blame(background?.callBehind(promise), 'A promise that the handler did not await was rejected', error, files)),
);
process.on('uncaughtException', (error) =>
  onLeak(blame(background?.callBehind(), 'A callback of the handler threw', error, files)),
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
    const { fault } = (await host?.close()) ?? {};
    const last = background ? await awaitLastWork(background, launch.timeoutMs, files) : {};
    onLeak(last);
    // Node reports a leaked promise at the end of the turn.
    return void setImmediate(() => exit(leak || fault || '', last.warning));
  }
  const { partition: id, request } = message;
  if (request === 'end') return partitions.get(id)?.endInput();
  if (request === 'stop') return partitions.get(id)?.stop();
  if (!request.open) return partitions.get(id)?.receive(request);

  host ??= hostOf(module);
  files = request.open.files;
  const partition = host.start(request.open, (response) => report({ partition: id, response }));
  partitions.set(id, partition);
  passLeaksOn();
  await partition.run().catch((error: unknown) => exit(describeThrown(error)));
  partitions.delete(id);
  report({ partition: id, response: 'end' });
}

/** A process that only checks that the handler loads does without the code that calls it. */
function hostOf(module: HandlerModule): LoadedHandler {
  const { LoadedHandler } = require('../loaded-handler') as typeof import('../loaded-handler');
  watchdog.allow(launch.timeoutMs);
  const started = (background = new BackgroundWork());
  return new LoadedHandler(module, process.env, (rows, work) => {
    watchdog.beat();
    sendFinishedRows();
    return started.watch(rows, work);
  });
}

/** A call may kill the process outright, as by running out of memory. Rows that had finished are then not lost. */
function sendFinishedRows(): void {
  const now = performance.now();
  if (now < nextEarlySend) return;
  nextEarlySend = Math.max(nextEarlySend, now - EARLY_SENDS * EARLY_SEND_MS) + EARLY_SEND_MS;
  for (const partition of partitions.values()) partition.flush();
}

function onLeak({ fault = '', lateFailures: added = [] }: Findings): void {
  leak ||= presentable(fault);
  for (const failure of added) lateFailures.push(failure);
  passLeaksOn();
}

/** The calls in flight finish, and no others start. */
function passLeaksOn(): void {
  for (const [id, partition] of leak ? partitions : []) {
    if (lateFailures.length > 0) report({ partition: id, response: ProcessResponse.create({ lateFailures }) });
    lateFailures = [];
    partition.giveUp(leak);
  }
}

function report(message: FromHandler): void {
  try {
    watchdog.excuse(() => writeReport(message));
  } catch {
    die();
  }
}

/** Sends the results that are finished and names the calls that are not, without waiting for anything. */
function leave(problem: string, warning?: string): void {
  if (hasLeft) return;
  hasLeft = true;
  const fault = presentable(problem);
  for (const partition of partitions.values()) partition.breakOff(fault);
  report({ farewell: { fault, warning, lateFailures } });
}

function exit(problem: string, warning?: string): never {
  leave(problem, warning);
  process.exit();
}
