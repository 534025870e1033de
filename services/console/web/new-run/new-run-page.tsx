import { useMutation } from '@tanstack/react-query';
import { lazy, Suspense, useEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { call } from '../api/client';
import type { Run } from '../api/types';
import { Card } from '../ui/card';
import { CopyButton } from '../ui/copy-button';
import { Field } from '../ui/field';
import { jobYaml } from '../ui/job-yaml';
import { OperatorButton } from '../ui/operator-button';
import { Loading, Problem } from '../ui/states';
import { useAddress } from '../ui/use-address';
import { jobOf, jobWithFiles, type Draft, type Uploaded } from './draft';
import { InputStep } from './input-step';
import { lastForm } from './last-form';
import { GrpcForm, HttpForm } from './service-forms';
import { Trial } from './trial';

// The editor is as large as all the rest.
const ScriptEditor = lazy(async () => ({ default: (await import('../script/script-editor')).ScriptEditor }));

const KINDS = { grpc: 'gRPC', http: 'HTTP', script: 'Script' };
const NUMBERS = [
  ['partitions', 'Partitions', '1'],
  ['concurrency', 'Calls at once in each', '1'],
  ['rateLimit', 'Most calls a second', 'no limit'],
  ['maxFailures', 'Rows that may fail', '0'],
] as const;
const TRIAL_ROWS = 20;

export function NewRunPage() {
  const [, navigate] = useLocation();
  const continueLatest = useAddress<'again'>().get('again') !== '';
  const [uploaded, setUploaded] = useState<Uploaded>();
  const [draft, setDraft] = useState(lastForm.draft);
  useEffect(() => {
    lastForm.draft = draft;
  }, [draft]);
  const edit = (changes: Partial<Draft>) => setDraft((before) => ({ ...before, ...changes }));
  const form = { draft, edit, columns: uploaded?.dataset.fields ?? [] };
  const scripted = draft.kind === 'script';

  const fileName = uploaded?.dataset.name ?? 'input.csv';
  const base = jobOf(draft, fileName);
  const job = { ...base, input: { dataset: uploaded?.dataset.id } };
  const jobFile = jobYaml(jobWithFiles(draft, fileName, uploaded?.settings));

  const trial = useMutation({
    async mutationFn(tried: typeof job) {
      const options = { dryRun: true, limit: scripted ? TRIAL_ROWS : 0 };
      return (await call('scheduler', 'runJob', { job: tried, options })).run as Run;
    },
  });
  const start = useMutation({
    async mutationFn(started: typeof job) {
      const run = (await call('scheduler', 'startRun', { job: started, options: { continueLatest } })).run as Run;
      if (run.result === 'RESTART_FAILED') throw new Error(run.message);
      return run;
    },
    onSuccess({ id }) {
      lastForm.run = id;
      navigate(`/runs/${id}`);
    },
  });
  const isCurrent = (sent?: typeof job) => JSON.stringify(sent) === JSON.stringify(job);
  // A trial of another job would vouch for this one.
  const trialIsCurrent = isCurrent(trial.variables);

  const kinds = (
    <div className="segments" role="group" aria-label="Processor">
      {Object.entries(KINDS).map(([kind, label]) => (
        <button key={kind} aria-pressed={kind === draft.kind} onClick={() => edit({ kind: kind as Draft['kind'] })}>
          {label}
        </button>
      ))}
    </div>
  );
  const buttons = (
    <>
      <OperatorButton disabled={!uploaded || trial.isPending} onClick={() => trial.mutate(job)}>
        {scripted ? `Try the first ${TRIAL_ROWS} rows` : 'Dry run'}
      </OperatorButton>
      <OperatorButton className="primary" disabled={!uploaded || start.isPending} onClick={() => start.mutate(job)}>
        Start
      </OperatorButton>
    </>
  );
  return (
    <>
      <title>New run · rowcall</title>
      <header className="page">
        <h1>New run</h1>
        {continueLatest && (
          <span className="muted grow">
            With a file of the same name, it goes on from the run that failed.{' '}
            <Link href="/new">Start over instead</Link>
          </span>
        )}
      </header>
      <InputStep onUploaded={setUploaded} />
      <Card title="For each row" actions={kinds}>
        {draft.kind === 'grpc' && (
          <GrpcForm {...form} resolved={trialIsCurrent ? trial.data?.report.mapping : undefined} />
        )}
        {draft.kind === 'http' && <HttpForm {...form} />}
        <Suspense fallback={<Loading />}>{scripted && <ScriptEditor {...form} />}</Suspense>
      </Card>
      <Card title="Check and start" note={!uploaded && 'once there is an input'} actions={buttons}>
        <div className="body fields">
          <Field
            label="Name"
            className="grow"
            placeholder={base.name}
            value={draft.name}
            onValue={(name) => edit({ name })}
          />
          {NUMBERS.map(([key, label, placeholder]) => (
            <Field
              key={key}
              label={label}
              type="number"
              min={0}
              placeholder={placeholder}
              value={draft[key]}
              onValue={(value) => edit({ [key]: value })}
            />
          ))}
        </div>
        {isCurrent(start.variables) && <Problem error={start.error} />}
        {trial.isPending && <Loading />}
        {trialIsCurrent && <Problem error={trial.error} />}
      </Card>
      {trialIsCurrent && trial.data && <Trial run={trial.data} scripted={scripted} />}
      <Card title="Job file" note="does the same with rowcall run" actions={<CopyButton text={jobFile} />}>
        <pre>{jobFile}</pre>
      </Card>
    </>
  );
}
