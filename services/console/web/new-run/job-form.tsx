import type { JobFileProblem } from '../../src/job-file-answers';
import type { Run } from '../api/types';
import { Problem } from '../ui/states';
import { useDraft, type DraftStore } from './draft';
import { FormContext, type Form } from './form';
import { InputStep } from './input-step';
import { JobFilePane } from './job-file-pane';
import type { JobText } from './job-text';
import { awaitsUpload, NodeInputs } from './node-inputs';
import { OutputStep } from './output-step';
import { ProcessorStep } from './processor-step';
import { strayCredentials } from './recipients';
import { StartStep } from './start-step';
import { useInput } from './use-input';
import { useReadJob, type Work } from './use-read-job';
import { useSubmission } from './use-submission';

interface Props {
  store: DraftStore;
  continued?: Run;
  options?: Work['options'];
}

/** The form and the job file beside it. With `continued`, it goes on with that run. */
export function JobForm({ store, continued, options }: Props) {
  const { text, recipients } = useDraft(store);
  const { job } = store;
  const { read, problems, isReady, error } = useReadJob(text);
  const input = useInput(store, read?.uploadSettings);
  const dataset = input.seen?.dataset;
  const request = read?.job && {
    ...read.job,
    ...(dataset && { input: { ...read.job.input, file: undefined, dataset: dataset.id } }),
  };

  const held = strayCredentials(recipients, job).length > 0;
  const isWorkflow = job.has(['nodes']);
  const hasInput = input.name ? dataset !== undefined : isWorkflow ? !awaitsUpload(job) : job.has(['input']);
  const obstacle =
    (problems.length > 0 && 'once the job file is right') ||
    (!hasInput && 'once there is an input') ||
    (held && 'once you have chosen where the credentials go') ||
    undefined;
  const work = isReady && !obstacle ? { job: request, workflow: read?.workflow, options } : undefined;
  const submission = useSubmission(store, work, dataset);

  const edit: Form['edit'] = (change) => store.update({ text: change(store.job).text });
  const form: Form = {
    store,
    job,
    held,
    columns: dataset?.fields ?? [],
    problems: [...problems, ...placed(submission.error ?? input.error, job)],
    edit,
    set: (path, value) => edit((before) => before.with(path, value)),
  };
  return (
    <FormContext value={form}>
      <Problem error={error} />
      <div className="job-form">
        <fieldset disabled={!job.isEditable}>
          {isWorkflow ? (
            <NodeInputs />
          ) : (
            <>
              <InputStep input={input} />
              <ProcessorStep request={request} resolved={submission.trial?.report.mapping} />
              <OutputStep />
            </>
          )}
          <StartStep submission={submission} continued={continued} obstacle={obstacle} />
        </fieldset>
        <JobFilePane />
      </div>
    </FormContext>
  );
}

/** A refusal has no line, but most name the setting at fault: at their start, or as a path with dots. */
function placed(refusal: Error | null, job: JobText): JobFileProblem[] {
  const names = refusal?.message.match(/\b[a-z]\w*(\.[\w-]+)+|^[a-z]\w*/g) ?? [];
  const line = names.map((name) => job.lineOf(name.split('.'))).find(Boolean);
  return refusal && line ? [{ line, message: refusal.message }] : [];
}
