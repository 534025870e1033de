import picomatch from 'picomatch';
import { ignoreInvalid, InvalidError } from '#platform/errors';
import { locationOf, statOf } from './locations';

type Locate = (path: string) => string;

const WILDCARD = /[*?[]/;

/** The files that a path with wildcards stands for. */
interface Pattern {
  /** The part before the first wildcard, as it was written, with its closing slash. */
  folder: string;
  /** The same, resolved. */
  real: string;
  recursive: boolean;
  /** Takes a resolved path. A wildcard matches no hidden file, and so none of our own drafts. */
  matches: (path: string) => boolean;
}

/** Undefined for the path of one file. A file or folder whose name really has `*`, `?` or `[` in it is just that. */
export async function patternOf(path: string, locate: Locate): Promise<Pattern | undefined> {
  if (!WILDCARD.test(path) || (await statOf(locate(path)))) return undefined;
  const steps = path.split('/');
  for (const [i, step] of steps.entries()) {
    if (!WILDCARD.test(step)) continue;
    if (i < steps.length - 1 && (await hasEntries(locate(steps.slice(0, i + 1).join('/'))))) continue;
    const folder = steps
      .slice(0, i)
      .map((it) => `${it}/`)
      .join('');
    const real = locate(folder || '.').replace(/\/?$/, '/');
    const rest = steps.slice(i).join('/');
    const isMatch = picomatch(rest.replace(/[(){}|+@\\]/g, '\\$&'), { nonegate: true, posix: true });
    return {
      folder,
      real,
      recursive: /\/|\*\*/.test(rest),
      matches: (it) => it.startsWith(real) && isMatch(it.slice(real.length)),
    };
  }
  return undefined;
}

/**
 * The files that these paths stand for, each once and in name order. `several` is set for a pattern too, however few
 * files it matches. @throws InvalidError if a pattern matches nothing.
 */
export async function findFiles(
  paths: string[],
  locate: Locate = (path) => path,
): Promise<{ files: string[]; several: boolean }> {
  const files = new Set<string>();
  let several = paths.length > 1;
  for (const path of paths) {
    const pattern = await patternOf(path, locate);
    const found = pattern ? await filesMatching(pattern) : [path];
    if (found.length === 0) throw new InvalidError(`No file matches ${path}.`);
    for (const file of found) files.add(file);
    several ||= pattern !== undefined;
  }
  return { files: [...files].sort(), several };
}

async function filesMatching({ folder, real, recursive, matches }: Pattern): Promise<string[]> {
  const files: string[] = [];
  for (const path of await locationOf(real).list(real, { recursive })) {
    if (matches(path) && (await statOf(path))) files.push(folder + path.slice(real.length));
  }
  return files;
}

async function hasEntries(folder: string): Promise<boolean> {
  return (await locationOf(folder).list(folder, { recursive: true }).catch(ignoreInvalid))?.[0] !== undefined;
}
