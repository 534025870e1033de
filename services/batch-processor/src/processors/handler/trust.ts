import { realpathSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import type { Config } from '#platform/config';
import { InvalidError } from '#platform/errors';
import { fileError } from '#platform/files/file-error';

/** No job can write a file with such an ending, apart from a SQLite database, which is no program. */
const CODE_FILE = /\.[cm]?[jt]s$/;

/**
 * The real path of a handler that may run here. A command runs its user's files. A server runs only what its operator
 * has put under `--files`. @throws InvalidError
 */
export function locateHandler(path: string, { owner, allowHandlers, files }: Config): string {
  if (!owner && !allowHandlers) {
    throw new InvalidError(
      'This server runs no handlers. Start it with --allow-handlers, and put them under its --files.',
    );
  }
  const isOutside = (file: string, folder: string): boolean => {
    const steps = relative(folder, file).split(sep);
    return steps[0] === '..' || steps.includes('node_modules');
  };
  const outside = new InvalidError(
    `${path}: this server runs only handlers that are under its --files folder, and in no node_modules.`,
  );
  const given = resolve(files ?? '', path);
  let real;
  try {
    real = realpathSync(given);
  } catch (error) {
    // A caller is not told which files exist elsewhere on a server.
    throw !owner && isOutside(given, files!) ? outside : fileError('read', path, error);
  }
  if (!owner && isOutside(real, realpathSync(files!))) throw outside;
  if (!CODE_FILE.test(real)) throw new InvalidError(`${path} is not a TypeScript or JavaScript file.`);
  return real;
}
