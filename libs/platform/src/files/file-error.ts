import { getSystemErrorMap } from 'node:util';
import { InvalidError } from '../errors';

/** A file system error in words, such as "Cannot read in.csv: no such file or directory." Others pass through. */
export function fileError(action: 'read' | 'write', path: string, error: unknown): unknown {
  const reason = getSystemErrorMap().get(Number((error as NodeJS.ErrnoException).errno))?.[1];
  return reason ? new InvalidError(`Cannot ${action} ${path}: ${reason}.`, { cause: error }) : error;
}
