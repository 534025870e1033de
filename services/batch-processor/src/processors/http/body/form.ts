import { BadValue } from '../../../mapping/bad-value';
import { type JsonTree, parseJsonTree, stringIn } from '../../../mapping/json-tree';

/**
 * A JSON object as a form, with nested keys as `a[b]` and items as `a[0]`. A form has only text, so null and an empty
 * object or list are sent as empty text.
 *
 * @throws RowError
 */
export function formOf(json: string): string {
  const body = parseJsonTree(json);
  if (!(body instanceof Map)) throw new BadValue('A form is made of named values, and this body is not an object.');
  const form = new URLSearchParams();

  function append(name: string, tree: JsonTree): void {
    if (typeof tree === 'string') return form.append(name, stringIn(tree) ?? (tree === 'null' ? '' : tree));
    const members = [...tree.entries()];
    if (members.length === 0) form.append(name, '');
    for (const [step, member] of members) append(`${name}[${step}]`, member);
  }
  for (const [name, tree] of body) append(name, tree);
  return form.toString();
}
