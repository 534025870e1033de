import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { importCandidates } from '#job/scripts/imports';

const API_MODULE = 'rowcall/script';
export const API_FILE = '/rowcall/script.d.ts';
const JOB_FILE = '/rowcall/job.d.ts';
const LIB_FOLDER = '/rowcall/lib';

const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.CommonJS,
  moduleDetection: ts.ModuleDetectionKind.Force,
  lib: ['lib.es2023.d.ts'],
  types: [],
  strict: true,
  useUnknownInCatchVariables: false,
  allowJs: true,
  allowImportingTsExtensions: true,
  skipLibCheck: true,
  sourceMap: true,
  outDir: '/rowcall/out',
};

export interface Sources {
  main: string;
  /** Path to content. */
  files: Record<string, string>;
  /** What the job adds to the types of `rowcall/script`. */
  declarations: string;
}

/** Parsing these is most of the cost of a check, and they never change. */
const builtIn = new Map<string, ts.SourceFile>();

/** A program of the script's files alone. No name in them can make it read from the disk. */
export function createProgram({ main, files, declarations }: Sources): ts.Program {
  const texts = new Map([...Object.entries(files), [JOB_FILE, declarations]]);
  const host: ts.CompilerHost = {
    getSourceFile(path, options) {
      const text = texts.get(path);
      return text === undefined ? builtInFile(path) : ts.createSourceFile(path, text, options, true);
    },
    resolveModuleNameLiterals: (literals, importer) =>
      literals.map(({ text }) => {
        const path = text === API_MODULE ? API_FILE : resolveImport(files, importer, text);
        if (path === undefined) return { resolvedModule: undefined };
        return { resolvedModule: { resolvedFileName: path, extension: /(\.d)?\.\w+$/.exec(path)![0] } };
      }),
    fileExists: (path) => texts.has(path),
    readFile: (path) => texts.get(path),
    writeFile: () => {},
    getDefaultLibFileName: () => `${LIB_FOLDER}/lib.d.ts`,
    getCurrentDirectory: () => '',
    getCanonicalFileName: (path) => path,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => '\n',
  };
  return ts.createProgram([main, API_FILE, JOB_FILE], OPTIONS, host);
}

export function resolveImport(files: Sources['files'], importer: string, specifier: string): string | undefined {
  return importCandidates(importer, specifier).find((path) => Object.hasOwn(files, path));
}

function builtInFile(path: string): ts.SourceFile | undefined {
  const real = realPathOf(path);
  if (real && !builtIn.has(path)) {
    const options = { languageVersion: ts.ScriptTarget.ES2022, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
    builtIn.set(path, ts.createSourceFile(path, readFileSync(real, 'utf8'), options));
  }
  return builtIn.get(path);
}

function realPathOf(path: string): string | undefined {
  if (path === API_FILE) return join(dirname(require.resolve('rowcall/package.json')), 'script/index.d.ts');
  const lib = /^\/rowcall\/lib\/(lib\.(?:es|decorators)[\w.]*\.d\.ts)$/.exec(path)?.[1];
  return lib && join(dirname(require.resolve('typescript')), lib);
}
