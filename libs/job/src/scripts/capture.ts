import { stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Script } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { readText } from '#platform/files/read-text';
import { importCandidates, isScriptFile, relativeImports } from './imports';

const INLINE_NAME = 'script.source.ts';
const MAX_CHARS = 2 << 20;

/**
 * The script with its code and all that it imports in `files`, so that no later edit can reach a run. `locate` turns
 * a path as the job would spell it into a real one. An import that is not found is left for the compiler to report.
 */
export async function captureScript(script: Script, locate: (path: string) => string): Promise<Script> {
  const { file, source } = script;
  if ((file === undefined) === (source === undefined)) throw new InvalidError('Give script.file or script.source.');
  if (file !== undefined && !isScriptFile(file)) throw new InvalidError(`${file} is not a .ts or .js file.`);
  if (Object.keys(script.files).length > 0) return alreadyCaptured(script);

  const main = basename(file ?? INLINE_NAME);
  const real = (path: string): string => locate(join(dirname(file ?? INLINE_NAME), path));
  const files = new Map([[main, source ?? readText(real(main))]]);
  let chars = 0;
  // Iterating a Map also visits what is added on the way.
  for (const [importer, code] of files) {
    if ((chars += code.length) > MAX_CHARS) throw new InvalidError(`${main} and its imports are larger than 2 MB.`);
    for (const specifier of relativeImports(code)) {
      for (const path of importCandidates(importer, specifier)) {
        if (!files.has(path) && (await isFile(real(path)))) files.set(path, readText(real(path)));
        if (files.has(path)) break;
      }
    }
  }
  return { ...script, file: main, source: undefined, files: Object.fromEntries(files) };
}

function alreadyCaptured(script: Script): Script {
  const { file = INLINE_NAME, source, files } = script;
  if (source !== undefined) return { ...script, file, source: undefined, files: { ...files, [file]: source } };
  if (Object.hasOwn(files, file)) return script;
  throw new InvalidError(`script.files has no "${file}", which script.file names.`);
}

async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() ?? false;
}
