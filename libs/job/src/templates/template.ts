import { InvalidError } from '#platform/errors';
import { ValueError } from '#rows/values/value-error';
import { formatDate } from './date-pattern';
import { applyReplacements } from './replacements';

export type TemplatePart = { text: string } | { name: string } | { secret: string };

// A brace before a quote or a closing brace starts JSON, not a placeholder, so JSON needs no escaping.
const TOKEN = /\{\{|\}\}|\{(?!\s*["}])([^{}]*)(\}?)/g;

/** Splits a template into text, `{name}` and `{secret:NAME}`. `{{` is a brace, and so is the `}}` that closes it. */
export function parseTemplate(template: string): TemplatePart[] {
  const parts: TemplatePart[] = [];
  let end = 0;
  let openBraces = 0;
  for (const match of template.matchAll(TOKEN)) {
    const [token, name = '', closed] = match;
    parts.push({ text: template.slice(end, match.index) });
    end = match.index + token.length;
    if (token === '{{') {
      openBraces++;
      parts.push({ text: '{' });
    } else if (token === '}}') {
      parts.push({ text: openBraces > 0 ? '}' : '}}' });
      openBraces = Math.max(0, openBraces - 1);
    } else if (!closed) {
      throw new InvalidError(`"${template}" has a { that is never closed. Write {{ for a brace.`);
    } else {
      parts.push(name.startsWith('secret:') ? { secret: name.slice('secret:'.length) } : { name });
    }
  }
  parts.push({ text: template.slice(end) });
  return parts.filter((part) => !('text' in part) || part.text !== '');
}

/** The template that expands to exactly this text. */
export function escapeTemplate(text: string): string {
  let openBraces = 0;
  return text.replaceAll(/[{}]/g, (brace) => {
    if (brace === '}' && openBraces === 0) return brace;
    openBraces += brace === '{' ? 1 : -1;
    return brace + brace;
  });
}

/** A template's parts with each variable's value in place of its name. Any other name is left to `lookUp`. */
export function resolveTemplate<Found>(
  template: string,
  values: ReadonlyMap<string, string>,
  lookUp: (name: string) => readonly Found[],
  where?: string,
): ({ text: string } | { value: string } | { secret: string } | Found)[] {
  return parseTemplate(template).flatMap((part): ReturnType<typeof resolveTemplate<Found>> => {
    if (!('name' in part)) return [part];
    const value = variableValue(part.name, values, where);
    return value === undefined ? [...lookUp(part.name)] : [{ value }];
  });
}

/** The text of a resolved part, in a template whose value is stored. `where` is the job key that holds it. */
export function storedText(part: { text: string } | { value: string } | { secret: string }, where: string): string {
  if ('secret' in part) throw new InvalidError(`${where} cannot hold a secret, since its value is stored.`);
  return 'text' in part ? part.text : part.value;
}

/** Expands a template that may name only the given values. `where` is the job key that holds it. */
export function expandTemplate(template: string, values: ReadonlyMap<string, string>, where: string): string {
  const refuse = (name: string): never => {
    const known = values.size > 0 ? `There are: ${[...values.keys()].join(', ')}.` : 'The job has no variables.';
    throw new InvalidError(`${where}: {${name}} is not a variable. ${known} Write {{ for a brace.`);
  };
  return resolveTemplate<never>(template, values, refuse, where)
    .map((part) => storedText(part, where))
    .join('');
}

const COMPOSITE = /^(.+?)(?::(.*?))?(?:\s*=>\s*(.+))?$/;

/**
 * The value of a part's name: `day`, `day:yyyy-MM-dd`, `day => rules`, or a pattern and then rules. Undefined if it
 * starts with no variable, which leaves the caller free to try it as a column, whose name may hold a colon.
 */
export function variableValue(
  placeholder: string,
  values: ReadonlyMap<string, string>,
  where = 'A template',
): string | undefined {
  if (values.has(placeholder)) return values.get(placeholder);
  const [, name = '', pattern, rulesName] = COMPOSITE.exec(placeholder) ?? [];
  const value = values.get(name);
  if (value === undefined) return undefined;
  try {
    const text = pattern === undefined ? value : formatDate(value, pattern);
    if (rulesName === undefined) return text;
    const rules = values.get(rulesName.trim());
    if (rules === undefined) throw new ValueError(`there is no variable "${rulesName}" to hold the replacements`);
    return applyReplacements(text, rules);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new InvalidError(`${where}: {${placeholder}}: ${error.message}.`, { cause: error });
  }
}

/** The names of the variables that a template shows. */
export function variablesIn(template: string, values: ReadonlyMap<string, string>): string[] {
  return parseTemplate(template)
    .flatMap((part) => ('name' in part ? [part.name] : []))
    .map((placeholder) => (values.has(placeholder) ? placeholder : (COMPOSITE.exec(placeholder)?.[1] ?? '')))
    .filter((name) => values.has(name));
}

export function variableValues(variables: Record<string, { value: string }>): Map<string, string> {
  return new Map(Object.entries(variables).map(([name, { value }]) => [name, value]));
}
