import ts from 'typescript';
import type { NullSources, ScriptModule } from '#contracts/batch_processor';
import type { CheckScriptResponse, ScriptProblem } from '#contracts/script';
import { listed } from '#rows/names';
import { relativeImports } from '#job/scripts/imports';
import { adviceFor } from './advice';
import { exportedHooks } from './exported-hooks';
import { ModuleState } from './module-state';
import { markNewRows } from './new-rows';
import { NullTracing } from './null-sources';
import { outlineOf } from './outline';
import { positionOf, problemAt, problemWith } from './positions';
import { createProgram, resolveImport, type Sources } from './program';
import { routeUses, type RouteUse } from './route-uses';
import { definedName, namesOf, variablesOf } from './syntax';
import { unsupportedProblems } from './unsupported';

export interface Compilation extends Sources {
  /** The named routes that the script may use. Default: any. */
  routes?: string[];
}

export interface Compiled {
  check: CheckScriptResponse;
  /** None if there are problems. */
  modules: ScriptModule[];
  nullSources: NullSources;
}

const NO_OVERLAP = 2367;

/** Runs the compilation test, and turns a script that passes it into JavaScript. */
export function compile(compilation: Compilation): Compiled {
  const program = createProgram(compilation);
  const checker = program.getTypeChecker();
  const main = program.getSourceFile(compilation.main)!;
  const files = [main, ...program.getSourceFiles().filter((file) => file !== main && !file.isDeclarationFile)];

  const { hooks, problems: hookProblems } = exportedHooks(checker, main);
  const uses = files.flatMap((file) => routeUses(checker, file));
  let problems = files.flatMap((file) => program.getSyntacticDiagnostics(file).map((it) => problemOf(it, file)));
  // After a syntax error, most other complaints only follow from it.
  const malformed = problems.length > 0;
  if (!malformed) {
    problems = [
      ...files.flatMap((file) =>
        program
          .getSemanticDiagnostics(file)
          .filter(matters)
          .map((it) => problemOf(it, file)),
      ),
      ...hookProblems,
      ...files.flatMap((file) => unsupportedProblems(checker, file)),
      ...unknownRoutes(uses, compilation.routes),
    ];
  }
  const state = new ModuleState(checker);
  const [stateful] = files.flatMap((file) => state.firstIn(file) ?? []);
  const nulls = new NullTracing(checker, files);
  return {
    check: {
      problems,
      malformed,
      outline: files.flatMap((file) => outlineOf(file, hooks)),
      routes: [...new Set(uses.flatMap(({ route }) => route ?? []))].sort(),
      computedRoutes: uses.some(({ route }) => route === undefined),
      moduleState: stateful && positionOf(stateful),
    },
    modules: problems.length > 0 ? [] : files.map((file) => emit(program, file, compilation, state, nulls)),
    nullSources: nulls.sources,
  };
}

/**
 * A short script need not spell out its types, so errors 7000 to 7999, about implicit `any`, are dropped. Turning
 * off `noImplicitAny` instead would make `[]` an array of `never`, and would miss the slip in `row['Unit prize']`.
 */
function matters({ code, messageText, file, start = 0, length = 0 }: ts.Diagnostic): boolean {
  // A test for an empty cell is fair, also when this input happens to have only numbers there.
  if (code === NO_OVERLAP) return !/=\s*(''|"")$/.test(file?.text.slice(start, start + length) ?? '');
  if (code < 7000 || code > 7999) return true;
  return /Property '.*' does not exist on type 'Row'/.test(ts.flattenDiagnosticMessageText(messageText, ' '));
}

function problemOf(diagnostic: ts.Diagnostic, file: ts.SourceFile): ScriptProblem {
  return problemAt(file, diagnostic.start ?? 0, diagnostic.length ?? 1, adviceFor(diagnostic, file));
}

function unknownRoutes(uses: RouteUse[], known: string[] | undefined): ScriptProblem[] {
  return uses.flatMap(({ route, node }) => {
    if (!known || !route || known.includes(route)) return [];
    const wayOut = `Add it under routes, or with --route ${route}=FILE. The job's routes are: ${listed(known)}.`;
    return problemWith(node, `Rows routed to "${route}" would go nowhere. ${wayOut}`);
  });
}

function emit(
  program: ts.Program,
  file: ts.SourceFile,
  { files }: Sources,
  state: ModuleState,
  nulls: NullTracing,
): ScriptModule {
  const path = file.fileName;
  const constants = file.statements.flatMap(variablesOf).filter((it) => state.isConstant(it));
  const variables = constants.flatMap(namesOf).map(({ text }) => text);
  const definitions = file.statements.flatMap((it) => definedName(it)?.text ?? []);
  const module: ScriptModule = { path, code: '', sourceMap: '', imports: {}, variables, definitions };
  const keep = (name: string, text: string) => (module[name.endsWith('.map') ? 'sourceMap' : 'code'] = text);
  program.emit(file, keep, undefined, false, { before: [nulls.markNulls, markNewRows] });
  for (const specifier of relativeImports(file.text)) {
    module.imports[specifier] = resolveImport(files, path, specifier) ?? '';
  }
  return module;
}
