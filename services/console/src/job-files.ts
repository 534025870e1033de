import type { JsonObject } from '@bufbuild/protobuf';
import { Document, parseDocument } from 'yaml';
import { Job } from '#contracts/job';
import { ProgressServiceDefinition } from '#contracts/progress';
import { Workflow } from '#contracts/workflow';
import { parseJobFile } from '#job/job-file/load-job-file';
import { JobFileError } from '#job/job-file/job-document';
import { MASK, presentable, presentableWorkflow } from '#job/jobs/credentials';
import { mapJobs } from '#job/jobs/map-jobs';
import { kindOf } from '#job/kinds/kinds';
import { escapeTemplate } from '#job/templates/template';
import { messageJson } from '#platform/descriptors';
import { InvalidError, NotFoundError } from '#platform/errors';
import type { Exchange } from './exchange';
import type { JobFileProblem, ReadJobFile, ReopenedRun } from './job-file-answers';
import { readBody } from './requests';
import { sendJson } from './responses';

const MAX_KILOBYTES = 4096;
const FILE_NAME = 'The job file';

const SOURCE_KEYS = ['file', 'text', 'dataset', 'query', 'database', 'queryParameters'];
const VALUE_KEYS = ['padShortRows', 'decimalMark', 'dateFormat', 'timeZone', 'types'];
/** Any other key of `input` may change how a file is parsed. */
const NOT_FOR_UPLOADS = new Set([...SOURCE_KEYS, ...VALUE_KEYS]);

/**
 * Turns the text of a job file into a request, and a run's job into text. The browser knows neither the contract nor
 * the rules of job files, so a new setting needs no change there. The body is the text, or the run's id.
 */
export async function jobFiles(action: string, exchange: Exchange): Promise<void> {
  const body = await readBody(exchange.request, MAX_KILOBYTES);
  if (action === 'read') return sendJson(exchange.response, read(body));
  if (action === 'show') return sendJson(exchange.response, jobText((await storedRun(body, exchange)).job));
  if (action === 'reopen') return sendJson(exchange.response, await reopen(body, exchange));
  throw new NotFoundError(`There is no /job-file/${action}.`);
}

function read(text: string): ReadJobFile {
  let work;
  try {
    work = parseJobFile(FILE_NAME, text);
  } catch (error) {
    if (!(error instanceof InvalidError)) throw error;
    const { line, complaint } = error instanceof JobFileError ? error : { line: 1, complaint: error.message };
    return { problems: [{ line, message: complaint }] };
  }
  if ('nodes' in work) return { problems: maskedValues(text), workflow: workflowJson(work) };
  return { problems: maskedValues(text), job: jobJson(work), uploadSettings: uploadSettingsOf(work) };
}

/** The masks that stand where a credential goes. Each mask is given a name, to see which of the names get masked. */
function maskedValues(text: string): JobFileProblem[] {
  if (!text.includes(MASK)) return [];
  const lines = text.split('\n');
  const nameOf = (index: number): string => `masked${index}line`;
  const work = parseJobFile(FILE_NAME, lines.map((line, index) => line.replaceAll(MASK, nameOf(index))).join('\n'));
  const withoutRows = (job: Job): Job => ({ ...job, input: job.input && { ...job.input, text: undefined } });
  const before = JSON.stringify('nodes' in work ? mapJobs(work, withoutRows) : withoutRows(work));
  const after = JSON.stringify('nodes' in work ? presentableWorkflow(work) : presentable(work));
  const message = `${MASK} stands for a credential that is not shown. Type it again, or use {secret:NAME}.`;
  return lines.flatMap((line, index) =>
    line.includes(MASK) && before.includes(nameOf(index)) && !after.includes(nameOf(index))
      ? { line: index + 1, message }
      : [],
  );
}

/** A run's job, with the rows and the schema that its record leaves out. Its rows are offered as an uploaded file. */
async function reopen(id: string, exchange: Exchange): Promise<ReopenedRun> {
  const { run, job } = await storedRun(id, exchange);
  if (run.nodes.length > 0) return reopenWorkflow(run.id, job, exchange);
  const { reach, signal } = exchange;
  const progress = reach('executor').service(ProgressServiceDefinition);
  const sources = run.execution ? await progress.getSources({ execution: run.execution }, { signal }) : undefined;

  const whole = kindOf(job).withDescriptors((own) => own && sources?.descriptorSet);
  const { input } = job;
  if (input?.dataset === undefined && input?.text === undefined) return { text: jobText(whole) };

  const dataset = input.dataset ?? sources?.inputDataset;
  const file = dataset ? escapeTemplate(run.inputName) : undefined;
  return {
    text: jobText({ ...whole, input: { ...input, dataset: undefined, text: undefined, file } }),
    upload: dataset ? { name: run.inputName, dataset, settings: uploadSettingsOf(job) } : undefined,
  };
}

async function reopenWorkflow(id: string, { name, variables }: Job, { reach, signal }: Exchange): Promise<ReopenedRun> {
  const { submitted } = await reach('scheduler').scheduler.getWorkflow({ id }, { signal });
  if (!submitted) {
    const known = fileText(workflowJson(Workflow.create({ name, variables })));
    return {
      text: `# An earlier release ran this workflow, and did not keep its file. Paste its nodes here.\n${known}nodes:\n`,
    };
  }
  const { workflow, ...options } = submitted;
  return { text: fileText(workflowJson(workflow!)), options };
}

async function storedRun(id: string, { reach, signal }: Exchange) {
  const { run, job = Job.create() } = await reach('scheduler').scheduler.getRun({ id }, { signal });
  return { run: run!, job };
}

function jobJson(job: Job): JsonObject {
  return messageJson('Job', Job, job, { zeros: false }) as JsonObject;
}

function workflowJson(workflow: Workflow): JsonObject {
  return messageJson('Workflow', Workflow, workflow, { zeros: false }) as JsonObject;
}

function jobText(job: Job): string {
  return fileText(jobJson(job));
}

function fileText(json: JsonObject): string {
  const document = new Document(json);
  // A model is JSON text in a request, and a plain value in a file.
  function unquoteModels(path: (string | number)[]): void {
    const model = document.getIn([...path, 'script', 'model']);
    if (typeof model === 'string') document.setIn([...path, 'script', 'model'], parseDocument(model).contents);
    for (let index = 0; document.hasIn([...path, 'nodes', index]); index++) {
      unquoteModels([...path, 'nodes', index]);
      unquoteModels([...path, 'nodes', index, 'job']);
    }
  }
  unquoteModels([]);
  return document.toString({ lineWidth: 0 });
}

function uploadSettingsOf(job: Job): string {
  const settings = Object.entries((jobJson(job).input ?? {}) as JsonObject);
  return JSON.stringify(Object.fromEntries(settings.filter(([key]) => !NOT_FOR_UPLOADS.has(key))));
}
