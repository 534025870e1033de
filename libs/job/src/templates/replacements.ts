import { messageOf } from '#platform/errors';
import { quoted, ValueError } from '#rows/values/value-error';

const ANCHORS: Record<string, string> = { '\\A': '^', '\\z': '$', '\\Z': '$' };

/** Applies rules, one `pattern => replacement` on each line, in order and to every match. @throws ValueError */
export function applyReplacements(value: string, rules: string): string {
  return rules
    .split('\n')
    .filter((rule) => rule.trim() !== '')
    .reduce(applyRule, value);
}

function applyRule(value: string, rule: string): string {
  const [, pattern, replacement = ''] = /^(.+) =>(?: (.*))?$/.exec(rule.trim()) ?? [];
  if (!pattern) throw new ValueError(`${quoted(rule)} is not a rule like "pattern => replacement"`);
  return value.replaceAll(regExpOf(pattern), substitutionOf(replacement));
}

/** Accepts what .NET spells differently: `(?'name'…)`, `\k'name'`, `\A`, `\z` and leading options such as `(?i)`. */
function regExpOf(pattern: string): RegExp {
  const [options = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern
    .slice(options.length)
    .replaceAll(/(\(\?|\\k)'(\w+)'|\\./g, (token, start?: string, name?: string) =>
      start ? `${start}<${name}>` : (ANCHORS[token] ?? token),
    );
  try {
    return new RegExp(source, `g${flags}${/\\p\{/i.test(source) ? 'u' : ''}`);
  } catch (error) {
    throw new ValueError(messageOf(error));
  }
}

function substitutionOf(replacement: string): string {
  return replacement.replaceAll(/\$\$|\$\{(\w+)\}|\$0(?!\d)/g, (token, group: string = '0') => {
    if (token === '$$') return token;
    if (group === '0') return '$&';
    // Two digits keep a digit that follows from becoming part of the number.
    return /^\d+$/.test(group) ? `$${group.padStart(2, '0')}` : `$<${group}>`;
  });
}
