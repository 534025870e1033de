import type { Command } from 'commander';
import { createInterface } from 'node:readline';
import { DropUndoResponse, ListBatchesResponse, RollbackResponse } from '#contracts/load';
import { PreconditionError } from '#platform/errors';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned, counted, moment, number } from '../display/format';
import { printJson } from '../display/json';
import { batchName, isLost, loadLines, tableLines } from '../display/rollback';
import { print, say } from '../display/terminal';
import { durationMs, setting, wholeNumber } from '../flags';
import { showLockWaits } from '../jobs/lock-waits';

interface TargetFlags {
  target: string;
  json?: boolean;
}

export function batchesCommand(): Command {
  return targetCommand('batches')
    .description('list the batches loaded into a database, newest first')
    .option('--edd-file <name>', 'only batches of this name')
    .option('--run <id>', 'only batches that this run loaded into')
    .option('--limit <n>', 'how many to list', wholeNumber(1), 100)
    .action(listBatches);
}

export function rollbackCommand(): Command {
  return targetCommand('rollback')
    .summary('undo a batch: restore what it updated, and remove what it added')
    .description(
      "Lists a batch's loads, and undoes them in one transaction. If any row cannot be restored or removed, none is.",
    )
    .argument('<ebatch>', "the batch's number", wholeNumber(1))
    .option('--dry-run', 'check and count, and change nothing')
    .option('--expect-rows <n>', 'change nothing unless the batch has just this many rows', wholeNumber(0))
    .option('--skip-changed', 'pass over updated rows that have been changed or deleted since')
    .option('--despite-skips', 'go ahead although a later batch has skipped rows that may be among these')
    .action(rollback);
}

export function dropUndoCommand(): Command {
  return targetCommand('drop-undo')
    .summary('delete the old values that batches of updates have kept')
    .description(
      'Deletes the old values that one batch has kept, or all older ones. Those can then no longer be rolled back.',
    )
    .argument('[ebatch]', "the batch's number", wholeNumber(1))
    .option('--older-than <duration>', 'every batch whose last load is older, such as 30d', durationMs)
    .action(dropUndo);
}

function targetCommand(name: string): Command {
  const target = setting('--target <database>', 'a postgres:// URL, a SQLite file or {secret:NAME}, as in the job');
  return clientCommand(name).addOption(target.makeOptionMandatory());
}

async function listBatches(
  { target, eddFile, run, limit, json }: TargetFlags & { eddFile?: string; run?: string; limit: number },
  command: Command,
): Promise<void> {
  await using client = await openClient(command, 'look');
  const batches = await client.batches.list(target, { eddFile, runId: run, limit });
  if (json) return printJson('ListBatchesResponse', ListBatchesResponse, { batches });
  if (batches.length === 0) return say('There are no batches.');
  const lines = batches.map(({ ebatch, eddFile, eddType, rows, tables, runs, lastLoadDate, rollbackDate }) => {
    const sizes = [number(rows), tables.join(','), number(runs.length)];
    return [String(ebatch), ...sizes, moment(lastLoadDate), moment(rollbackDate), eddType, eddFile];
  });
  print(...aligned([['EBATCH', 'ROWS', 'TABLES', 'RUNS', 'LOADED', 'ROLLED-BACK', 'TYPE', 'FILE'], ...lines]));
}

async function rollback(
  ebatch: number,
  {
    target,
    dryRun,
    expectRows,
    skipChanged,
    despiteSkips,
    json,
  }: TargetFlags & { dryRun?: boolean; skipChanged?: boolean; despiteSkips?: boolean; expectRows?: number },
  command: Command,
): Promise<void> {
  await using client = await openClient(command, 'look');
  const ask = (options: { dryRun?: boolean; expectedRows?: number }) =>
    client.batches.rollback(target, ebatch, { expectedRows: expectRows, skipChanged, despiteSkips, ...options });
  using _ = showLockWaits(client, (wait) => wait.ebatch === ebatch && 'The rollback');
  if (json) return printJson('RollbackResponse', RollbackResponse, await ask({ dryRun }));

  const found = await ask({ dryRun: true });
  const name = batchName(found);
  if (found.alreadyRolledBack) {
    return print(`Nothing to do: ${name} was rolled back at ${moment(found.batch!.rollbackDate)}.`);
  }
  print(...loadLines(found));
  if (dryRun)
    return print(
      `Rolling back ${name} would ${found.tables.some(({ restored }) => restored > 0) ? 'undo' : 'remove'}:`,
      ...tableLines(found),
    );

  const mustConfirm = expectRows === undefined && process.stdin.isTTY && found.loads.some(isLost);
  const removed = await ask(mustConfirm ? { expectedRows: await confirm(found) } : {});
  print(`Rolled back ${name}:`, ...tableLines(removed));
}

async function dropUndo(
  ebatch: number | undefined,
  { target, olderThan, json }: TargetFlags & { olderThan?: number },
  command: Command,
): Promise<void> {
  if (!ebatch === !olderThan) command.error("error: give either a batch's number or --older-than");
  await using client = await openClient(command, 'look');
  const dropped = await client.batches.dropUndo(
    target,
    olderThan ? { loadedBefore: new Date(Date.now() - olderThan) } : { ebatch },
  );
  if (json) return printJson('DropUndoResponse', DropUndoResponse, dropped);
  const { ebatches, rows } = dropped;
  if (ebatches.length === 0) return print('There are no such old values.');
  print(
    `Dropped the old values of ${counted(rows, 'row')}, in ${ebatches.length > 1 ? 'batches' : 'batch'} ${ebatches.join(', ')}.`,
  );
}

/** Returns the count that the person at the terminal has agreed to. */
async function confirm({ tables }: RollbackResponse): Promise<number> {
  const rows = tables.reduce((sum, table) => sum + table.rows, 0);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const question = `${tables.some(({ restored }) => restored > 0) ? 'Roll back' : 'Remove'} ${counted(rows, 'row')}, though some cannot be loaded again? [y/N] `;
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question(question, resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new PreconditionError('Nothing was removed.');
  return rows;
}
