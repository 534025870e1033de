import { invalid } from './errors';

/** JavaScript has no compiler to catch `dryrun`, and ignoring it would make real calls. */
export function checkOptions(options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown) throw invalid(`${unknown} is not an option. The options are: ${known.join(', ')}.`);
}
