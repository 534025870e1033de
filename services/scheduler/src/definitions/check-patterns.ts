import type { Job } from '#contracts/job';
import { kindNameOf, kindOf } from '#job/kinds/kinds';
import { InvalidError } from '#platform/errors';
import { DateFormat } from '#rows/values/date-format';
import { mapStrings } from '#job/jobs/json-strings';
import { variableValue } from '#job/templates/template';

/** `{name:pattern}`, with any replacements after the pattern left out. */
const WITH_PATTERN = /(?<!\{)(?:\{\{)*\{([^{}:"]+):([^{}]*?)(?:\s*=>[^{}]*)?\}/g;
const QUOTED = /'[^']*'|"[^"]*"|\\./g;
const ANY_TIME = '2026-01-31T12:00:00Z';

/** Checks every date pattern of a job, also those that would first be used when its trigger fires. @throws InvalidError */
export function checkPatterns(job: Job): void {
  new DateFormat(job.input?.dateFormat ?? '');
  const { mapping, parameters, ebatch, output, routes, rejects, input } = job;
  const ofInput = { file: input?.file, queryParameters: input?.queryParameters };
  const sent = { [kindNameOf(job) ?? '']: kindOf(job).sent() };
  const templates = { mapping, parameters, ...sent, ebatch, output, routes, rejects, input: ofInput };
  for (const [where, settings] of Object.entries(templates)) {
    mapStrings(settings, (text) => {
      for (const [, name = '', pattern = ''] of text.matchAll(WITH_PATTERN)) {
        if (Object.hasOwn(job.variables, name)) checkPattern(name, pattern, where);
      }
      return text;
    });
  }
}

function checkPattern(name: string, pattern: string, where: string): void {
  variableValue(`${name}:${pattern}`, new Map([[name, ANY_TIME]]), where);
  // They would be written as they are, so that every firing gets the same text.
  const [foreign] = /YY+|DD+|%[YD]/.exec(pattern.replaceAll(QUOTED, '')) ?? [];
  if (!foreign) return;
  throw new InvalidError(
    `${where}: {${name}:${pattern}}: ${foreign} is no part of a date. Write a pattern like yyyy-MM-dd, and put text in 'quotes'.`,
  );
}
