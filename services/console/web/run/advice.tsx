import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { isSpent } from '#job/jobs/spending';
import { useRead } from '../api/queries';
import type { Run } from '../api/types';
import { BatchMentions } from '../batches/links';
import { toneOf } from '../ui/badge';
import { plural } from '../ui/format';
import { Time } from '../ui/time';
import { canRedrive, canRestart, hasEnded, isWorkflow, rowsLeft } from './facts';

/** Why the run stands as it does, and what pressing the likeliest button would do. */
export function Advice({ run, database }: { run: Run; database: string }) {
  const workflow = useRead('scheduler', 'getRun', { id: run.parent }, { enabled: run.node !== '' && canRedrive(run) });
  const obstacle = workflow.data?.run?.nodes.find(({ name }) => name === run.node)?.redriveObstacle;
  const next =
    obstacle && run.state === 'COMPLETED' ? `Its rejected rows cannot be redriven. ${obstacle}` : nextStep(run);
  if (!run.message && !next) return null;
  return (
    <div className={`notice ${run.state === 'COMPLETED' ? 'warn' : toneOf(run.state)}`} role="status">
      <div>
        {run.message && (
          <p className="lead">
            <BatchMentions text={run.message} database={database} />
          </p>
        )}
        {next && <p>{next}</p>}
      </div>
    </div>
  );
}

function nextStep(run: Run): ReactNode {
  if (run.state === 'PAUSED')
    return (
      <>
        <b>Resume</b> goes on from where {run.pausedBy} paused it, and repeats no call.
      </>
    );
  if (run.state === 'PAUSING' || run.state === 'STOPPING')
    return 'Calls in flight are finishing, so that none is repeated.';
  if (run.wait)
    return (
      <>
        The next attempt is at <Time at={run.wait.until} />: {run.wait.reason}
      </>
    );
  if (run.queued) return 'It is waiting for a free worker, and goes on by itself when its turn comes.';
  if (!hasEnded(run)) return null;
  if (run.state === 'COMPLETED') {
    if (!canRedrive(run)) return null;
    return (
      <>
        <b>Redrive</b> tries the {plural(run.rows.rejected, 'rejected row')} again, as they are or from a corrected
        file. The other rows keep their results.{run.node && ' Repaired rows go on through any later nodes.'}
      </>
    );
  }
  if (run.node)
    return (
      <>
        To go on, restart or edit <Link href={`/runs/${run.parent}`}>its workflow</Link>.
      </>
    );
  if (!canRestart(run))
    return (
      <>
        Nothing was called. To try again, use <b>Edit and go on</b>.
      </>
    );
  if (isWorkflow(run))
    return (
      <>
        <b>Restart</b> goes on with the nodes that have not completed. To correct a file or a setting first, use{' '}
        <b>Edit and go on</b>.
      </>
    );

  const left = plural(rowsLeft(run), 'remaining row');
  if (run.state === 'STOPPED' && isSpent(run.report.cost))
    return (
      <>
        A restart would keep the same limit. To raise <code>cost.max</code>, use <b>Edit and go on</b>.
      </>
    );
  if (run.state === 'STOPPED')
    return (
      <>
        <b>Restart</b> goes on with the {left}.
      </>
    );
  if (run.outage)
    return (
      <>
        No row was at fault. Once the service answers as it should, <b>Restart</b> goes on with the {left}. If the job
        is wrong, use <b>Edit and go on</b>.
      </>
    );
  return (
    <>
      <b>Restart</b> goes on with the {left}, with the same input and settings. To correct the file or raise{' '}
      <code>maxFailures</code>, use <b>Edit and go on</b>.
    </>
  );
}
