import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

const SOURCE = /(?<!\.test|\.d)\.tsx?$/;
const LIBRARY_ALIAS = /^#(connectors|job|rows|platform)\/(.*)/;

/** Every import in the source under these folders, type imports included. `to` is a file, or else a package's name. */
export function readImports(root, folders) {
  const files = folders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path)))
    .filter((path) => SOURCE.test(path) && !path.includes('/fixtures/'));
  return files.flatMap((from) => {
    const { importedFiles } = ts.preProcessFile(readFileSync(join(root, from), 'utf8'), true, true);
    return importedFiles.map(({ fileName }) => ({ from, to: resolve(root, from, fileName) }));
  });
}

function resolve(root, from, name) {
  const [, library, inLibrary] = LIBRARY_ALIAS.exec(name) ?? [];
  if (!library && !name.startsWith('.')) return name;
  const path = (library ? join('libs', library, 'src', inLibrary) : join(dirname(from), name)).replace(/\.js$/, '');
  return [`${path}.ts`, `${path}.tsx`].find((file) => existsSync(join(root, file))) ?? path;
}
