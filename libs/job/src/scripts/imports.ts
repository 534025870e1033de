import { posix } from 'node:path';

const SCRIPT_ENDING = /\.[cm]?[jt]s$/;
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*(['"])(\.\.?\/[^'"\n]*)\1/g;

export function isScriptFile(path: string): boolean {
  return SCRIPT_ENDING.test(path);
}

/** Finds them without a parser, which is slow to load. One in a comment is found too, and does no harm. */
export function relativeImports(code: string): string[] {
  return [...code.matchAll(RELATIVE_IMPORT)].map((match) => match[2]!);
}

/** The files that an import may mean, the likeliest first. Only scripts are among them, so it can reach no data. */
export function importCandidates(importer: string, specifier: string): string[] {
  if (!/^\.\.?\//.test(specifier)) return [];
  const path = posix.join(posix.dirname(importer), specifier);
  if (isScriptFile(path)) return [...new Set([path.replace(/js$/, 'ts'), path])];
  return [`${path}.ts`, `${path}.js`, posix.join(path, 'index.ts')];
}
