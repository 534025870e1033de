/**
 * Whether an input still has the rows that it had. A digest is a hash of the values, followed by a hash of which empty
 * ones are explicit nulls. Those stored by the first release have only the first.
 */
export function isSameInput(storedDigest: string, digest: string): boolean {
  return storedDigest === digest || digest.startsWith(`${storedDigest}-`);
}
