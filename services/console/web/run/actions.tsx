import { useState } from 'react';
import { call, upload } from '../api/client';
import { useChange } from '../api/queries';
import type { Run } from '../api/types';
import { Confirm } from '../ui/confirm';
import { Field } from '../ui/field';
import { plural } from '../ui/format';
import { OperatorButton } from '../ui/operator-button';
import { Problem } from '../ui/states';
import { canRedrive, canRestart, hasEnded, rowsLeft } from './facts';

/** Only the buttons that the run's state allows. */
export function Actions({ run }: { run: Run }) {
  const { id, state } = run;
  const [asking, ask] = useState<'cancel' | 'redrive'>();
  const change = useChange((perform: () => Promise<unknown>) => perform());
  const button = (label: string, perform: () => Promise<unknown>, className?: string) => (
    <OperatorButton className={className} disabled={change.isPending} onClick={() => change.mutate(perform)}>
      {label}
    </OperatorButton>
  );
  return (
    <>
      <div className="buttons">
        {state === 'RUNNING' && button('Pause', () => call('scheduler', 'pauseRuns', { runs: { id } }))}
        {state === 'PAUSED' && button('Resume', () => call('scheduler', 'resumeRuns', { runs: { id } }), 'primary')}
        {!hasEnded(run) && state !== 'STOPPING' && (
          <OperatorButton onClick={() => ask('cancel')}>Cancel…</OperatorButton>
        )}
        {canRestart(run) && button('Restart', () => call('scheduler', 'restartRun', { id }), 'primary')}
        {canRedrive(run) && (
          <OperatorButton className={canRestart(run) ? undefined : 'primary'} onClick={() => ask('redrive')}>
            Redrive…
          </OperatorButton>
        )}
      </div>
      <Problem error={change.error} />
      {asking === 'redrive' && <Redrive run={run} onClose={() => ask(undefined)} />}
      {asking === 'cancel' && (
        <Confirm
          title={`Cancel ${run.name}?`}
          action="Cancel the run"
          danger
          perform={() => call('scheduler', 'cancelRuns', { runs: { id } })}
          onClose={() => ask(undefined)}
        >
          <p>Calls in flight finish, and every result so far is kept. You can restart it later.</p>
        </Confirm>
      )}
    </>
  );
}

function Redrive({ run, onClose }: { run: Run; onClose: () => void }) {
  const [file, setFile] = useState<File>();
  async function redrive() {
    const corrections = file && { dataset: (await upload(file, {}, { corrections: true })).id };
    return call('scheduler', 'redriveRun', { id: run.id, corrections });
  }
  return (
    <Confirm
      title={`Redrive ${plural(run.rows.rejected, 'rejected row')}?`}
      action="Redrive"
      perform={redrive}
      onClose={onClose}
    >
      <p>
        They are tried again{rowsLeft(run) > 0 && `, with the ${plural(rowsLeft(run), 'remaining row')}`}, and the
        output is written anew. To change their values first, download the rejects, correct them and choose that file
        here.
      </p>
      <Field label="Corrected rejects (optional)" type="file" onChange={({ target }) => setFile(target.files?.[0])} />
    </Confirm>
  );
}
