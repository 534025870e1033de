import { invalid } from './errors';

/** JavaScript has no compiler to catch `dryrun`, and ignoring it would make real calls. */
export function checkOptions(options: unknown, known: readonly string[]): void {
  const advice = `The options are: ${known.join(', ')}.`;
  if (typeof options !== 'object' || options === null)
    throw invalid(`Give an object, not a ${typeof options}. ${advice}`);
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown) throw invalid(`${unknown} is not an option. ${advice}`);
}
