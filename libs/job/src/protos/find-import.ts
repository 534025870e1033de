import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { SourceFile } from './source-file';

/** Throws if a path must not be touched. */
export type Guard = (path: string) => void;

/** Looks in the import paths, then beside each of the importers, then in the parent folders that they imply. */
export function findImport(
  name: string,
  importers: SourceFile[],
  importPaths: string[],
  guard: Guard,
): string | undefined {
  const given = [...importPaths, ...importers.map(({ path }) => dirname(path))];
  for (const path of given.map((folder) => resolve(folder, name))) {
    guard(path);
    if (isFile(path)) return path;
  }

  // These folders are our own guesses, so one that is out of bounds is no fault of the user's.
  return importers
    .flatMap((importer) => [...packageRoots(importer), ...importRoots(importer, name)])
    .map((folder) => resolve(folder, name))
    .find((path) => allows(guard, path) && isFile(path));
}

/** `package shop.v1` in protos/shop/v1 implies protos/shop and protos. */
function packageRoots({ path, descriptor }: SourceFile): string[] {
  const roots: string[] = [];
  let folder = dirname(path);
  for (const part of descriptor.package.split('.').reverse()) {
    if (basename(folder) !== part) break;
    folder = dirname(folder);
    roots.push(folder);
  }
  return roots;
}

/** `import "shop/money.proto"` anywhere under protos/shop implies protos. */
function importRoots({ path }: SourceFile, name: string): string[] {
  const [top] = name.split('/');
  const roots: string[] = [];
  for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
    if (basename(folder) === top) roots.push(dirname(folder));
  }
  return roots;
}

function allows(guard: Guard, path: string): boolean {
  try {
    guard(path);
    return true;
  } catch {
    return false;
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
