import { Binding, type Convention } from '#contracts/batch_processor';
import { Layout, type Dataset } from '#contracts/dataset';
import { Input, Job, type Script } from '#contracts/job';
import type { CheckScriptRequest, CheckScriptResponse } from '#contracts/script';
import { InvalidError } from '#platform/errors';
import type { Row } from '#platform/rows/block';
import { refuseProblems } from '#platform/scripts/problems';
import { Survey } from '#platform/values/survey';
import { SURVEYED_AS } from '../mapping/json-types';
import { checkVariables } from '../mapping/variables';
import type { Compiler } from './compiling/compiler';
import { declareRows, declareValues } from './declarations';
import { parametersOf } from './job-values';
import { RecordTypes } from './record-types';

/** The compilation test for a script on its own, which may use any route, parameter and variable. */
export async function checkScript(compiler: Compiler, request: CheckScriptRequest): Promise<CheckScriptResponse> {
  const { script, columns } = request;
  const types = columns.length > 0 && new RecordTypes(Job.create({ script }), columns);
  const declarations = types ? declareRows(types, true) : '';
  return (await compiler.compile({ ...sourcesOf(script), declarations })).check;
}

/** Checks a job's script against its input and its routes, and compiles it. @throws InvalidError */
export async function bindScript(
  compiler: Compiler,
  job: Job,
  input: Dataset,
  rows: AsyncIterable<Row[]>,
): Promise<Binding> {
  checkVariables(job);
  parametersOf(job);
  const types = new RecordTypes(job, input.fields);
  const { check, modules } = await compiler.compile({
    ...sourcesOf(job.script),
    declarations: declareRows(types, input.layout?.format === 'DELIMITED') + declareValues(job),
    routes: Object.keys(job.routes).sort(),
  });
  refuseProblems(check.problems);
  const conventions = await survey(types, job.input ?? Input.create(), input, rows);
  return Binding.create({ modules, conventions, outputFields: job.output?.fields, warnings: warningsFor(job, check) });
}

function sourcesOf(script: Script | undefined): { main: string; files: Script['files'] } {
  if (script?.file && Object.hasOwn(script.files, script.file)) return { main: script.file, files: script.files };
  throw new InvalidError('The script must come with its `files`.');
}

async function survey(
  types: RecordTypes,
  settings: Input,
  input: Dataset,
  rows: AsyncIterable<Row[]>,
): Promise<Record<string, Convention>> {
  const typed = types.shapes.map(({ fields }) =>
    fields.flatMap(({ index, key, type }) => (SURVEYED_AS[type] ? { index, name: key, kind: SURVEYED_AS[type] } : [])),
  );
  if (typed.flat().length === 0) return {};
  const surveys = typed.map((columns) => new Survey(columns, settings, input.layout ?? Layout.create(), input.name));
  for await (const block of rows) {
    for (const row of block) {
      const index = types.classify(row.cells);
      if (row.cells.length <= (types.shapes[index]?.fields.length ?? 0)) surveys[index]?.add(row);
    }
  }
  return Object.fromEntries(surveys.flatMap((it) => Object.entries(it.decide())));
}

function warningsFor(job: Job, { routes, computedRoutes }: CheckScriptResponse): string[] {
  const expected = [...(job.output?.file ? [''] : []), ...Object.keys(job.routes)];
  const unused = computedRoutes ? [] : expected.filter((route) => !routes.includes(route));
  return [
    ...unused.map((route) => `The script never routes to ${route ? `"${route}"` : 'the output'}, which stays empty.`),
    ...(Object.keys(job.mapping).length > 0 ? ['mapping has no effect on a script.'] : []),
  ];
}
