import { expandTemplate } from '#job/templates/template';
import type { TableColumn, TableSchema } from '#connectors/databases/driver/database';

export const EBATCH = 'ebatch';

/** The batch that a load's rows belong to. */
export interface Ebatch {
  eddFile: string;
  eddType: string;
  /** Whether to join a batch of the same `eddFile` that has not been rolled back. */
  reuse: boolean;
}

export interface EbatchContext {
  jobName: string;
  runId: string;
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
  return { eddFile, eddType, reuse: settings?.reuse ?? true };
}

export function ebatchColumn({ columns }: TableSchema): TableColumn | undefined {
  return columns.find(({ name }) => name.toLowerCase() === EBATCH);
}
