import { Input, type Job } from '#contracts/job';
import { expandTemplate, variableValues } from '#job/templates/template';
import { readersFor, ValueError } from '#rows/values/readers';
import { typeOfValue } from '#job/workflows/variable-values';
import { isBlank } from '../../mapping/json-types';
import { scriptValue } from './record-types';

/** `ctx.parameters`. @throws InvalidError, also for a secret, which a script could write to its output. */
export function parametersOf({ parameters, variables }: Job): Record<string, string> {
  const values = variableValues(variables);
  return Object.fromEntries(
    Object.entries(parameters).map(([name, text]) => [name, expandTemplate(text, values, `parameters.${name}`)]),
  );
}

/** `ctx.variables`, each of its declared type. */
export function variablesOf({ variables }: Job): Record<string, unknown> {
  const readers = readersFor(Input.create({ decimalMark: '.', timeZone: 'UTC' }));
  const entries = Object.entries(variables).map(([name, variable]) => {
    const { value, isNull } = variable;
    const type = typeOfValue(variable);
    if (isNull) return [name, null];
    if (type === 'UNSPECIFIED' || type === 'STRING') return [name, value];
    try {
      return [name, isBlank(value) ? null : scriptValue(value, type, readers)];
    } catch (error) {
      // A VARIANT that is not JSON is text, and so are a time with no date and an INTEGER that would lose digits.
      if (error instanceof ValueError) return [name, value];
      throw error;
    }
  });
  return Object.fromEntries(entries);
}
