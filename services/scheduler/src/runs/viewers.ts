import type { Job } from '#contracts/job';
import { Report, type Run } from '#contracts/run';
import type { Caller } from '#platform/access/authenticator';
import { MASK } from '#job/jobs/credentials';
import { maskTemplate, maskUrlLiterals, possibleCredentials } from '#job/jobs/literals';
import { fold } from '#rows/names';
import { mayQuoteJob, QUOTES_JOB, toRun, type RunRecord } from './records';

/** A shorter text turns up in ordinary words by chance. */
const SHORTEST_CREDENTIAL = 6;
/** A text in quotes that stands apart from the words around it, and the colon that makes it a JSON key. */
const QUOTED = /(?<![^\s([{,:])"((?:[^"\\]|\\.)*)"(?![^\s.,;:)\]}])(:(?=\S))?/g;

export function toRunFor({ role }: Caller, record: RunRecord): Run {
  return role === 'OPERATOR' ? toRun(record) : toViewersRun(record);
}

/** The run for a viewer or a notification: with no sample calls, and none of the values that its job spells out. */
export function toViewersRun(record: RunRecord): Run {
  const run = toRun(record);
  const report = run.report ?? Report.create();
  const hide = hidingCredentials(record.job);
  const isColumn = namingColumns(record.job, report);
  const hideIf = (quotesJob: boolean, text: string): string =>
    hide(quotesJob ? withoutQuotedValues(text, isColumn) : text);
  const message = (text: string): string => hideIf(mayQuoteJob(record), text);
  return {
    ...run,
    message: message(run.message),
    nodes: run.nodes.map((node) => ({ ...node, message: message(node.message) })),
    report: {
      ...report,
      samples: [],
      changes: [],
      mapping: report.mapping.map(({ field, source }) => ({ field, source: hideIf(true, source) })),
      warnings: report.warnings.map(message),
      reasons: report.reasons.map((reason) => ({ ...reason, error: hideIf(reason.code === QUOTES_JOB, reason.error) })),
      log: report.log.map((line) => ({ ...line, text: hide(line.text) })),
    },
  };
}

/** Masks all that a text has in quotes, apart from JSON keys and what `isHarmless`. Placeholders and hosts stay. */
export function withoutQuotedValues(message: string, isHarmless = (_quoted: string) => false): string {
  const mask = (text: string): string => {
    if (isHarmless(text)) return text;
    return /^https?:\/\/\S*$/.test(text) ? maskUrlLiterals(text) : maskTemplate(text);
  };
  // A template is quoted with no escapes. If it has quotes of its own, nothing after the first one can be told apart.
  if (message.replaceAll(QUOTED, '').includes('"')) return message.replace(/(?<=").*?(?="?$)/s, mask);
  return message.replaceAll(QUOTED, (whole, text: string, key?: string) => (key ? whole : `"${mask(text)}"`));
}

/** A column's name gives nothing away if the viewer sees it anyway, as a field's name or in the job's mapping. */
function namingColumns({ mapping }: Job, report: Report): (quoted: string) => boolean {
  const fields = report.mapping.flatMap(({ field }) => [field, field.replace(/.*[.?]/, '')]);
  const names = new Set([...fields, ...Object.values(mapping).filter((source) => !source.includes('{'))].map(fold));
  return (quoted) => names.has(fold(quoted));
}

function hidingCredentials(job: Job): (text: string) => string {
  const hidden = possibleCredentials(job)
    .filter(({ length }) => length >= SHORTEST_CREDENTIAL)
    .sort((a, b) => b.length - a.length);
  return (text) => hidden.reduce((shown, value) => shown.replaceAll(value, MASK), text);
}
