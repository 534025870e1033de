import { LogLine } from '#contracts/run';
import { MAX_LOG_LINES } from '#job/scripts/log';
import type { ExecutionRecord } from '../executions/records';

const LOG_FULL = LogLine.create({ text: `(The log keeps only its first ${MAX_LOG_LINES} lines.)` });

export function addToLog(execution: ExecutionRecord, lines: LogLine[]): void {
  if (lines.length === 0) return;
  const log = [...execution.report.log, ...lines];
  execution.report = {
    ...execution.report,
    log: log.length > MAX_LOG_LINES ? [...log.slice(0, MAX_LOG_LINES), LOG_FULL] : log,
  };
}
