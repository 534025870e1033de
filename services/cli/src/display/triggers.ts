import type { Firing, TriggerStatus, WatchedFile } from '#sdk';
import { aligned, indented, moment, number } from './format';

export function triggerLines({ name, trigger, enabled, nextTimes, problem }: TriggerStatus): string[] {
  const { cron, folder } = trigger!;
  const what = cron
    ? `cron "${cron.expression}" in ${cron.timeZone || 'UTC'}`
    : `folder ${folder!.path}, files ${folder!.pattern || '*'}`;
  const details = [nextTimes.length > 0 ? `Next: ${nextTimes.map(moment).join(', ')}` : '', problem];
  return [`${name}: ${what}${enabled ? '' : ' (disabled)'}`, ...indented(details.filter(Boolean))];
}

export function firingTable(firings: Firing[]): string[] {
  const lines = firings.map(({ trigger, scheduledTime, state, run, file, rows, message, retryTime }) => {
    const note = retryTime ? `${message} It is tried again at ${moment(retryTime)}.` : message;
    return [trigger, moment(scheduledTime), state, run, file && number(rows), [file, note].filter(Boolean).join(': ')];
  });
  return aligned([['TRIGGER', 'TIME', 'STATE', 'RUN', 'ROWS', 'ABOUT'], ...lines]);
}

export function fileTable(files: WatchedFile[]): string[] {
  const lines = files.map(({ trigger, state, rows, path, message }) => {
    return [trigger, state, number(rows), [path, message].filter(Boolean).join(': ')];
  });
  return aligned([['TRIGGER', 'STATE', 'ROWS', 'FILE'], ...lines]);
}
