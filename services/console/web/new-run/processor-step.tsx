import type { ReactNode } from 'react';
import type { Job } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import type { Sent } from '../api/types';
import { FIRST_SCRIPT, ScriptEditor } from './script/script-editor';
import { Card } from '../ui/card';
import { useForm } from './form';
import { GrpcForm } from './grpc-form';
import { HttpForm } from './http-form';
import { structureOf } from './job-text';
import { addressOf, entrust, strayCredentials } from './recipients';

const KINDS = { grpc: 'gRPC', http: 'HTTP', script: 'Script', other: 'Other' };
type Kind = keyof typeof KINDS;

/** The settings that are written for one service or script, and would be wrong or dangerous for another. */
const BESIDE_PROCESSOR = ['auth', 'parameters', 'mapping', 'batch', 'reply', 'accept', 'idempotent', 'cost', 'routes'];

interface Props {
  /** As the server last read it, with its upload. */
  request?: Sent<Job>;
  /** What the dry run made of the mapping. */
  resolved?: FieldSource[];
}

export function ProcessorStep({ request, resolved }: Props) {
  const { store, job } = useForm();
  const kind = (Object.keys(KINDS) as Kind[]).find((each) => job.has([each])) ?? 'other';

  function switchTo(next: Kind) {
    if (next === kind) return;
    const { setAside } = store.draft;
    const keys = [kind, ...BESIDE_PROCESSOR];
    let text = keys.reduce((rest, key) => rest.with([key], undefined), job);
    if (next !== 'other') text = text.with([next], next === 'script' ? { source: FIRST_SCRIPT } : {});
    for (const [key, yaml = ''] of Object.entries(setAside[next] ?? {}))
      if (yaml) text = text.with([key], structureOf(yaml) ?? yaml);
    const left = Object.fromEntries(keys.map((key) => [key, job.yaml([key])]));
    store.update({ text: text.text, setAside: { ...setAside, [kind]: left } });
  }

  const forms: Record<Kind, ReactNode> = {
    grpc: <GrpcForm resolved={resolved} />,
    http: <HttpForm />,
    script: <ScriptEditor request={request} />,
    other: (
      <p className="muted aside">
        The rows go to the output as they are, unless the job file names something else to do.
      </p>
    ),
  };
  const kinds = (
    <div className="segments" role="group" aria-label="Processor">
      {Object.entries(KINDS).map(([each, label]) => (
        <button key={each} aria-pressed={each === kind} onClick={() => switchTo(each as Kind)}>
          {label}
        </button>
      ))}
    </div>
  );
  return (
    <Card title="For each row" actions={kinds}>
      {job.isEditable && forms[kind]}
      <StrayCredentials />
    </Card>
  );
}

function StrayCredentials() {
  const { store, job, edit } = useForm();
  const { recipients } = store.draft;
  const strays = strayCredentials(recipients, job);
  if (!strays[0]) return null;
  return (
    <div className="notice warn" role="alert">
      <p>
        Entered for {strays[0].address}: {strays.map(({ path }) => path.join('.')).join(', ')}. Nothing is sent to{' '}
        {addressOf(job)} until you choose.
      </p>
      <div className="buttons">
        <button onClick={() => edit((text) => strays.reduce((rest, { path }) => rest.with(path, undefined), text))}>
          Remove them
        </button>
        <button onClick={() => store.update({ recipients: entrust(recipients, job) })}>Send them there</button>
      </div>
    </div>
  );
}
