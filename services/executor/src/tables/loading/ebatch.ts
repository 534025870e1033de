import { PreconditionError } from '#platform/errors';
import type { Database } from '#connectors/databases/driver/database';
import type { Stamp } from '#connectors/databases/driver/loaded-rows';
import { entryOf } from './ledger';
import type { Ebatch } from './load';
import { expandTemplate } from '#job/templates/template';
import type { TableColumn, TableSchema } from '#connectors/databases/driver/tables';

export const EBATCH = 'ebatch';

export interface EbatchContext {
  jobName: string;
  runId: string;
  /** Whether the job updates rows, which gives each of its runs an ebatch of its own by default. */
  updates?: boolean;
  /** The job's own, and `fileVariables` if the input is a file. */
  variables: ReadonlyMap<string, string>;
}

/** Fills in a job's defaults and expands its templates. Undefined if ebatch is off. */
export function ebatchOf(settings: Partial<Ebatch> | undefined, context: EbatchContext): Ebatch | undefined {
  const variables = new Map([['processor', context.jobName], ['runId', context.runId], ...context.variables]);
  const usualFile = variables.has('fileNameWithExtension') ? '{folderWatcherPath}/{fileNameWithExtension}' : '{runId}';
  const eddFile = expandTemplate(settings?.eddFile ?? usualFile, variables, 'ebatch.eddFile');
  if (eddFile === '') return undefined;
  const eddType = expandTemplate(settings?.eddType || 'Live {processor}', variables, 'ebatch.eddType');
  return { eddFile, eddType, reuse: settings?.reuse ?? !context.updates };
}

export function ebatchColumn({ columns }: TableSchema): TableColumn | undefined {
  return columns.find(({ name }) => name.toLowerCase() === EBATCH);
}

/** Undefined with no ebatch, or for a table that has no column for it. */
export function stampOf(schema: TableSchema, ebatch: number | undefined): Stamp | undefined {
  const column = ebatchColumn(schema)?.name;
  return ebatch && column ? { column, ebatch } : undefined;
}

/** The number for a load's rows. Loads that may share it take turns, so the second finds the ebatch of the first. */
export async function openEbatch(db: Database, { eddFile, eddType, reuse }: Ebatch, updates: boolean): Promise<number> {
  if (reuse) await db.lock(`batch ${eddFile}`);
  const open = reuse ? await db.ledger.lockEbatchNamed(eddFile) : undefined;
  // A load that only inserts stays out of an update's ebatch, so that each can be rolled back alone.
  const joins =
    open && (updates || !(await db.ledger.loads('ebatch', open, 1)).some((first) => entryOf(first).updates));
  return joins ? open : db.ledger.addEbatch(eddFile, eddType);
}

/** Refuses a redrive into an ebatch that was rolled back. With `lock`, a rollback waits for the transaction. */
export async function requireLoaded(db: Database, ebatch: number, options: { lock: boolean }): Promise<void> {
  if ((await db.ledger.rowsOf(ebatch, options)) !== undefined) return;
  throw new PreconditionError(
    `Batch ${ebatch} was rolled back, so going on would load only a part of this run. Run the job again with --fresh.`,
  );
}
