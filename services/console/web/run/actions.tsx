import { useEffect, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { call, upload } from '../api/client';
import { useChange } from '../api/queries';
import type { Run } from '../api/types';
import { Confirm } from '../ui/confirm';
import { FileDrop } from '../ui/file-drop';
import { plural } from '../ui/format';
import { OperatorButton } from '../ui/operator-button';
import { Problem } from '../ui/states';
import { canEdit, canRedrive, canRestart, hasEnded, rowsLeft } from './facts';

/** Only the buttons that the run's state allows. */
export function Actions({ run }: { run: Run }) {
  const { id, state } = run;
  const [asking, ask] = useState<'cancel' | 'redrive'>();
  const change = useChange((perform: () => Promise<unknown>) => perform());
  const [, navigate] = useLocation();
  const group = useRef<HTMLDivElement>(null);
  const used = useRef(false);
  used.current ||= asking !== undefined || !change.isIdle;
  // A button goes with the state that allowed it. The focus then stays here, and does not drop to the top of the page.
  useEffect(() => {
    if (used.current && document.activeElement === document.body) group.current?.focus({ preventScroll: true });
  }, [state, asking]);
  const button = (label: string, perform: () => Promise<unknown>, className?: string) => (
    <OperatorButton className={className} busy={change.isPending} onClick={() => change.mutate(perform)}>
      {label}
    </OperatorButton>
  );
  return (
    <>
      <div ref={group} className="buttons" role="group" aria-label="Actions" tabIndex={-1}>
        {state === 'RUNNING' && button('Pause', () => call('scheduler', 'pauseRuns', { runs: { id } }))}
        {state === 'PAUSED' && button('Resume', () => call('scheduler', 'resumeRuns', { runs: { id } }), 'primary')}
        {!hasEnded(run) && state !== 'STOPPING' && (
          <OperatorButton onClick={() => ask('cancel')}>Cancel…</OperatorButton>
        )}
        {canRestart(run) && button('Restart', () => call('scheduler', 'restartRun', { id }), 'primary')}
        {canEdit(run) && <OperatorButton onClick={() => navigate(`/runs/${id}/edit`)}>Edit and go on</OperatorButton>}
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
      <FileDrop label="Corrected rejects" name={file?.name} hint="The corrected rejects, if any" onFile={setFile} />
    </Confirm>
  );
}
