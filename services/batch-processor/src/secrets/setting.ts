import { InvalidError } from '#platform/errors';
import { listed } from '#rows/names';
import { parseTemplate, variableValue } from '#job/templates/template';
import type { Secrets } from '#job/secrets/secrets';

/** What a setting that is the same for every row can name. */
export interface SettingScope {
  readonly variables: ReadonlyMap<string, string>;
  readonly secrets: Secrets;
}

/**
 * Checks a template over variables and secrets, and returns a function that gives its present value. `where` is its
 * job key.
 * @throws InvalidError
 */
export function setting({ variables, secrets }: SettingScope, template: string, where: string): () => string {
  const parts = parseTemplate(template).map((part): (() => string) => {
    if ('secret' in part) return () => secrets.get(part.secret);
    const text = 'text' in part ? part.text : variableValue(part.name, variables, where);
    if (text !== undefined) return () => text;
    throw new InvalidError(
      `${where} has a placeholder that is not a variable. The variables are: ${listed([...variables.keys()])}. ` +
        'Write {secret:NAME} for a secret, and {{ for a brace.',
    );
  });
  const value = (): string => parts.map((part) => part()).join('');
  // Reading it now reports a missing secret before any call.
  value();
  return value;
}
