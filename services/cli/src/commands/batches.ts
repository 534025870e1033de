import type { Command } from 'commander';
import { createInterface } from 'node:readline';
import { ListBatchesResponse, RollbackResponse } from '#contracts/load';
import { PreconditionError } from '#platform/errors';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned, counted, moment, number } from '../display/format';
import { printJson } from '../display/json';
import { batchName, isLost, loadLines, tableLines } from '../display/rollback';
import { print, say } from '../display/terminal';
import { setting, wholeNumber } from '../flags';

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
    .summary("remove a batch's rows from its tables")
    .description(
      "Lists a batch's loads, and removes its rows from all its tables in one transaction. If any row cannot go, none does.",
    )
    .argument('<ebatch>', "the batch's number", wholeNumber(1))
    .option('--dry-run', 'check and count, and remove nothing')
    .option('--expect-rows <n>', 'remove nothing unless the batch has just this many rows', wholeNumber(0))
    .action(rollback);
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
  { target, dryRun, expectRows, json }: TargetFlags & { dryRun?: boolean; expectRows?: number },
  command: Command,
): Promise<void> {
  await using client = await openClient(command, 'look');
  const ask = (options: { dryRun?: boolean; expectedRows?: number }) =>
    client.batches.rollback(target, ebatch, { expectedRows: expectRows, ...options });
  if (json) return printJson('RollbackResponse', RollbackResponse, await ask({ dryRun }));

  const found = await ask({ dryRun: true });
  const name = batchName(found);
  if (found.alreadyRolledBack) {
    return print(`Nothing to do: ${name} was rolled back at ${moment(found.batch!.rollbackDate)}.`);
  }
  print(...loadLines(found));
  if (dryRun) return print(`Rolling back ${name} would remove:`, ...tableLines(found));

  const mustConfirm = expectRows === undefined && process.stdin.isTTY && found.loads.some(isLost);
  const removed = await ask(mustConfirm ? { expectedRows: await confirm(found) } : {});
  print(`Rolled back ${name}:`, ...tableLines(removed));
}

/** Returns the count that the person at the terminal has agreed to. */
async function confirm({ tables }: RollbackResponse): Promise<number> {
  const rows = tables.reduce((sum, table) => sum + table.rows, 0);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const question = `Remove ${counted(rows, 'row')}, though some cannot be loaded again? [y/N] `;
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question(question, resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new PreconditionError('Nothing was removed.');
  return rows;
}
