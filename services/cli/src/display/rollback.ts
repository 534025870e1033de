import type { BatchLoad, RollbackResponse } from '#contracts/load';
import { aligned, counted, indented, moment } from './format';

const PROSPECTS = { NO: 'Cannot be loaded again.', UNKNOWN: 'May not be loadable again.', YES: '', UNSPECIFIED: '' };

export function batchName({ batch }: RollbackResponse): string {
  return `batch ${batch!.ebatch} (${batch!.eddFile})`;
}

export function loadLines(rollback: RollbackResponse): string[] {
  const { loads } = rollback;
  const lines = loads.map(({ loadDate, run, rows, file, reloadable, message }) => {
    const note = rows > 0 ? `${PROSPECTS[reloadable]} ${message}`.trim() : '';
    return [moment(loadDate), `run ${run}`, counted(rows, 'row'), [file, note].filter(Boolean).join(': ')];
  });
  return [
    `There ${loads.length === 1 ? 'is' : 'are'} ${counted(loads.length, 'load')} in ${batchName(rollback)}:`,
    ...indented(aligned(lines)),
  ];
}

export function tableLines({ tables }: RollbackResponse): string[] {
  return indented(
    aligned(tables.map(({ table, rows, missing }) => [table, missing ? 'is missing' : counted(rows, 'row')])),
  );
}

export function isLost({ reloadable, rows }: BatchLoad): boolean {
  return reloadable === 'NO' && rows > 0;
}
