import type { BatchLoad, RollbackResponse } from '#contracts/load';
import { aligned, counted, indented, moment, number } from './format';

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

export function tableLines({ tables, skippedRows }: RollbackResponse): string[] {
  const lines = aligned(tables.map((it) => [it.table, it.missing ? 'is missing' : undone(it)]));
  const passedOver = skippedRows.length > 0 ? [`Changed since, and not restored: ${skippedRows.join(', ')}`] : [];
  return [...indented(lines), ...passedOver];
}

function undone({ rows, restored, skipped }: RollbackResponse['tables'][number]): string {
  if (restored + skipped === 0) return counted(rows, 'row');
  const others = [rows > restored && `${number(rows - restored)} removed`, skipped > 0 && `${number(skipped)} skipped`];
  return [`${counted(restored, 'row')} restored`, ...others.filter(Boolean)].join(', ');
}

export function isLost({ reloadable, rows }: BatchLoad): boolean {
  return reloadable === 'NO' && rows > 0;
}
