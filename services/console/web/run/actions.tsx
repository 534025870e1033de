import { useEffect, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { call } from '../api/client';
import { once } from '../api/intentions';
import { useChange } from '../api/queries';
import type { Run } from '../api/types';
import { BatchMentions } from '../batches/links';
import { Confirm } from '../ui/confirm';
import { OperatorButton } from '../ui/operator-button';
import { Problem } from '../ui/states';
import { canEdit, canRedrive, canRestart, hasEnded } from './facts';
import { Redrive } from './redrive';

/** Only the buttons that the run's state allows. */
export function Actions({ run, database, isBatched }: { run: Run; database: string; isBatched: boolean }) {
  const { id, state, tries: expectedTries } = run;
  const [asking, ask] = useState<'cancel' | 'redrive'>();
  if (asking === 'cancel' && hasEnded(run)) ask(undefined);
  const change = useChange((perform: () => Promise<unknown>) => perform());
  const [, navigate] = useLocation();
  const group = useRef<HTMLDivElement>(null);
  const used = useRef(false);
  used.current ||= asking !== undefined || !change.isIdle;
  // A button goes with the state that allowed it. The focus then stays here, and does not drop to the top of the page.
  useEffect(() => {
    if (used.current && document.activeElement === document.body) group.current?.focus({ preventScroll: true });
  }, [state, asking]);
  const restart = () =>
    once(['restart', id, expectedTries], (requestId) =>
      call('scheduler', 'restartRun', { id, requestId, expectedTries }),
    );
  const withLinks = (text: string) => <BatchMentions text={text} database={database} />;
  const button = (label: string, perform: () => Promise<unknown>, className?: string) => (
    <OperatorButton className={className} busy={change.isPending} onClick={() => change.mutate(perform)}>
      {label}
    </OperatorButton>
  );
  return (
    <>
      <div ref={group} className="buttons" role="group" aria-label="Actions" tabIndex={-1}>
        {state === 'RUNNING' && button('Pause', () => call('scheduler', 'pauseRuns', asSeen(run)))}
        {state === 'PAUSED' && button('Resume', () => call('scheduler', 'resumeRuns', asSeen(run)), 'primary')}
        {!hasEnded(run) && state !== 'STOPPING' && (
          <OperatorButton onClick={() => ask('cancel')}>Cancel…</OperatorButton>
        )}
        {canRestart(run) && button('Restart', restart, 'primary')}
        {canEdit(run) && <OperatorButton onClick={() => navigate(`/runs/${id}/edit`)}>Edit and go on</OperatorButton>}
        {canRedrive(run) && (
          <OperatorButton className={canRestart(run) ? undefined : 'primary'} onClick={() => ask('redrive')}>
            Redrive…
          </OperatorButton>
        )}
      </div>
      <Problem error={change.error} show={withLinks} />
      {asking === 'redrive' && (
        <Redrive run={run} isBatched={isBatched} showRefusal={withLinks} onClose={() => ask(undefined)} />
      )}
      {asking === 'cancel' && <Cancel run={run} onClose={() => ask(undefined)} />}
    </>
  );
}

/** It is about the run as it was when the dialog opened. */
function Cancel({ run: current, onClose }: { run: Run; onClose: () => void }) {
  const [run] = useState(current);
  return (
    <Confirm
      title={`Cancel ${run.name}?`}
      action="Cancel the run"
      danger
      perform={() => call('scheduler', 'cancelRuns', asSeen(run))}
      onClose={onClose}
    >
      <p>Calls in flight finish, and every result so far is kept. You can restart it later.</p>
    </Confirm>
  );
}

/** Selects a run, unless somebody has acted on it since this look at it. */
function asSeen({ id, revision }: Run) {
  return { runs: { id, expectedRevision: revision } };
}
