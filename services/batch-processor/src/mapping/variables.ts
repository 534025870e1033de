import { Input, type Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { readersFor, ValueError } from '#rows/values/readers';
import { isTimeOfDay, typeOfValue } from '#job/workflows/variable-values';
import { isBlank, typedJson } from './json-types';

/** Refuses a variable whose value is not of its type. One with no value fits any type. */
export function checkVariables(job: Job): void {
  // A variable stays text, so its time needs no zone, and its number is written as in any job file.
  const readers = readersFor(Input.create({ decimalMark: '.', timeZone: 'UTC' }));
  for (const [name, variable] of Object.entries(job.variables)) {
    const { value } = variable;
    const type = typeOfValue(variable);
    // Any text is a VARIANT: if it is no other JSON value, it is a string.
    if (type === 'VARIANT' || isBlank(value) || (type === 'DATE_TIME' && isTimeOfDay(value))) continue;
    try {
      typedJson(value, type, readers);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw new InvalidError(`variables.${name} has the type ${type}: ${error.message}`, { cause: error });
    }
  }
}
