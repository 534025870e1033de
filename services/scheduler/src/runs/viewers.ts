import type { Job } from '#contracts/job';
import { Report, type Run } from '#contracts/run';
import { maskChanges } from '#job/jobs/changes';
import type { Caller } from '#platform/access/authenticator';
import { MASK } from '#job/jobs/credentials';
import { maskTemplate, maskUrlLiterals, possibleCredentials } from '#job/jobs/literals';
import { type RunRecord, toRun } from './records';

/** A shorter text turns up in ordinary words by chance. */
const SHORTEST_CREDENTIAL = 6;

export function toRunFor({ role }: Caller, record: RunRecord): Run {
  return role === 'OPERATOR' ? toRun(record) : toViewersRun(record);
}

/** The run for a viewer or a notification: with no sample calls, and none of the values that its job spells out. */
export function toViewersRun(record: RunRecord): Run {
  const run = toRun(record);
  const report = run.report ?? Report.create();
  const hide = hiding(record.job);
  return {
    ...run,
    message: hide(run.message),
    nodes: run.nodes.map((node) => ({ ...node, message: hide(node.message) })),
    report: {
      ...report,
      samples: [],
      changes: [],
      mapping: report.mapping.map(({ field, source }) => ({ field, source: withoutQuotedValues(source) })),
      warnings: report.warnings.map(hide),
      reasons: report.reasons.map((reason) => ({ ...reason, error: hide(reason.error) })),
      log: report.log.map((line) => ({ ...line, text: hide(line.text) })),
    },
  };
}

/** Masks what a message quotes of a job: the source of a field, or a value before and after a change. */
export function withoutQuotedValues(message: string): string {
  const mask = (text: string): string => (/^https?:\/\/\S*$/.test(text) ? maskUrlLiterals(text) : maskTemplate(text));
  return maskChanges(message, mask).replace(
    /\b(parameter|template) "(.*)"/s,
    (_, kind, text) => `${kind} "${mask(text)}"`,
  );
}

function hiding(job: Job): (text: string) => string {
  const hidden = possibleCredentials(job)
    .filter(({ length }) => length >= SHORTEST_CREDENTIAL)
    .sort((a, b) => b.length - a.length);
  return (text) => hidden.reduce((shown, value) => shown.replaceAll(value, MASK), withoutQuotedValues(text));
}
