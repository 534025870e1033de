import { Binding } from '#contracts/batch_processor';
import type { Dataset } from '#contracts/dataset';
import { Input, Job, type Script } from '#contracts/job';
import type { CheckScriptRequest, CheckScriptResponse } from '#contracts/script';
import { InvalidError, messageOf } from '#platform/errors';
import { decodeRow, type EncodedRow, type Row } from '#rows/block';
import { refuseProblems } from '#job/scripts/problems';
import { checkVariables } from '../../mapping/variables';
import { CellTypes } from './cell-types';
import type { Compiler } from './compiling/compiler';
import { declareRows, declareValues } from './declarations';
import { parametersOf } from './job-values';
import { RecordTypes } from './record-types';
import { surveyRecords } from './survey-records';

/** The compilation test without rows. A script on its own may use any route, parameter and variable. */
export async function checkScript(compiler: Compiler, request: CheckScriptRequest): Promise<CheckScriptResponse> {
  const { script, columns, job } = request;
  if (job) return (await compileFor(compiler, job, '')).check;
  const types = columns.length > 0 && new RecordTypes(Job.create({ script }), columns);
  const declarations = types ? declareRows(types) : '';
  return (await compiler.compile({ ...sourcesOf(script), declarations })).check;
}

/** The compilation test as a run makes it, with the conventions of the typed columns. */
export async function compileForRows(
  compiler: Compiler,
  job: Job,
  input: Dataset,
  blocks: AsyncIterable<EncodedRow[]>,
) {
  const types = new RecordTypes(job, input.fields);
  const cells = isAllText(input) ? undefined : new CellTypes();
  const conventions = await surveyRecords(types, cells, job.input ?? Input.create(), input, rowsOf(blocks));
  return { ...(await compileFor(compiler, job, declareRows(types, cells))), conventions };
}

/** Checks a job's script against its input and its routes, and compiles it. @throws InvalidError */
export async function bindScript(
  compiler: Compiler,
  job: Job,
  input: Dataset,
  blocks: AsyncIterable<EncodedRow[]>,
): Promise<Binding> {
  checkVariables(job);
  parametersOf(job);
  checkModel(job.script?.model ?? '');
  const { check, ...compiled } = await compileForRows(compiler, job, input, blocks);
  refuseProblems(check.problems);
  refuseIdleOutput(job, check);
  const [outputFields, warnings] = [job.output?.fields, warningsFor(job, check)];
  return Binding.create({ ...compiled, moduleState: check.moduleState, outputFields, warnings });
}

function compileFor(compiler: Compiler, job: Job, rowDeclarations: string) {
  return compiler.compile({
    ...sourcesOf(job.script),
    declarations: rowDeclarations + declareValues(job),
    // A training has no routes, and runs no hook that could use one.
    routes: job.script?.training ? undefined : Object.keys(job.routes).sort(),
  });
}

async function* rowsOf(blocks: AsyncIterable<EncodedRow[]>): AsyncGenerator<Row[]> {
  for await (const rows of blocks) yield rows.map(decodeRow);
}

function checkModel(model: string): void {
  try {
    if (model) JSON.parse(model);
  } catch (cause) {
    throw new InvalidError(`script.model is not JSON: ${messageOf(cause)}.`, { cause });
  }
}

/** Rows from another node may be typed, and still carry their first file's format. Only a real file has an encoding. */
function isAllText({ layout }: Dataset): boolean {
  return layout?.format === 'DELIMITED' && layout.encoding !== '';
}

function refuseIdleOutput(job: Job, { routes, computedRoutes }: CheckScriptResponse): void {
  if (routes.length > 0 || computedRoutes || connectedRoutes(job).length === 0) return;
  throw new InvalidError(
    'The script never calls ctx.route, so it has no output to connect. Route a row, or remove the output.',
  );
}

function connectedRoutes({ output, routes }: Job): string[] {
  return [...(output?.file || output?.table ? [''] : []), ...Object.keys(routes)];
}

function sourcesOf(script: Script | undefined): { main: string; files: Script['files'] } {
  if (script?.file && Object.hasOwn(script.files, script.file)) return { main: script.file, files: script.files };
  throw new InvalidError('The script must come with its `files`.');
}

function warningsFor(job: Job, { routes, computedRoutes, outline }: CheckScriptResponse): string[] {
  const trainable = outline.some(({ kind, name }) => kind === 'HOOK' && name === 'train');
  const untrained = trainable && !job.script?.training && !job.script?.model;
  const unused = computedRoutes ? [] : connectedRoutes(job).filter((route) => !routes.includes(route));
  return [
    ...unused.map((route) => `The script never routes to ${route ? `"${route}"` : 'the output'}, which stays empty.`),
    ...(untrained ? ['The script has not been trained, so ctx.model is undefined.'] : []),
    ...(Object.keys(job.mapping).length > 0 ? ['mapping has no effect on a script.'] : []),
  ];
}
