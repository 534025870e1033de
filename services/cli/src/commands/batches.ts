import type { Command } from 'commander';
import { ListBatchesResponse, RollbackResponse } from '#contracts/load';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned, counted, indented, moment, number } from '../display/format';
import { printJson } from '../display/json';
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
    .description("Removes a batch's rows from all its tables in one transaction. If any row cannot go, none does.")
    .argument('<ebatch>', "the batch's number", wholeNumber(1))
    .option('--dry-run', 'check and count, and remove nothing')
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
  { target, dryRun, json }: TargetFlags & { dryRun?: boolean },
  command: Command,
): Promise<void> {
  await using client = await openClient(command, 'look');
  const result = await client.batches.rollback(target, ebatch, { dryRun });
  if (json) return printJson('RollbackResponse', RollbackResponse, result);
  const { eddFile, rollbackDate } = result.batch!;
  const name = `batch ${ebatch} (${eddFile})`;
  if (result.alreadyRolledBack) return print(`Nothing to do: ${name} was rolled back at ${moment(rollbackDate)}.`);
  const counts = result.tables.map(({ table, rows, missing }) => [
    table,
    missing ? 'is missing' : counted(rows, 'row'),
  ]);
  print(dryRun ? `Rolling back ${name} would remove:` : `Rolled back ${name}:`, ...indented(aligned(counts)));
}
