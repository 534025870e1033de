import { randomBytes } from 'node:crypto';

/** Short enough to type, and random enough to be unique across stores. */
export function newId(): string {
  return randomBytes(8).toString('hex');
}
