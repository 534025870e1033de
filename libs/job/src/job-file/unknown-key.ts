import type { DescMessage } from '@bufbuild/protobuf';
import { closest, distance } from 'fastest-levenshtein';

/** Says that a message has no such key, and what was probably meant. The message stands at `path`, in `outer`. */
export function unknownKey(key: string, message: DescMessage, path: string, outer?: DescMessage): string {
  return `unknown key "${key}"${path && ` in ${path}`}. ${advice(key, message, outer)}`;
}

function advice(key: string, message: DescMessage, outer?: DescMessage): string {
  const known = message.fields.map((field) => field.jsonName);
  if (known.length === 0) return 'It takes no keys.';

  // In YAML, a slip in indentation moves a key out of its parent, or into its neighbour.
  const parents = message.fields.filter(
    (field) => field.fieldKind === 'message' && field.message.fields.some((inner) => inner.jsonName === key),
  );
  if (parents.length > 0) return `It belongs under ${parents.map((field) => field.jsonName).join(' or ')}.`;
  if (outer?.fields.some((field) => field.jsonName === key)) return 'It belongs one level further out.';

  // In a {flow: map}, a colon with no space after it is part of the key.
  const [name = '', rest] = key.split(':');
  if (rest !== undefined && known.includes(name)) return `Put a space after "${name}:".`;

  const nearest = closest(key, known);
  const isTypo = distance(key.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, key.length / 3);
  return isTypo ? `Did you mean "${nearest}"?` : `The nearest is "${nearest}", of: ${known.join(', ')}.`;
}
