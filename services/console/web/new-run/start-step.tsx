import { useState } from 'react';
import { Link } from 'wouter';
import type { Run } from '../api/types';
import { BatchMentions } from '../batches/links';
import { hasEnded } from '../run/facts';
import { Card } from '../ui/card';
import { Dialog } from '../ui/dialog';
import { count, plural } from '../ui/format';
import { OperatorButton } from '../ui/operator-button';
import { Loading, Problem } from '../ui/states';
import { useForm } from './form';
import { Setting, TRIMMED } from './settings';
import { Trial } from './trial';
import { goingOnWith, RestartRefusal, type FormSubmission } from './use-submission';

const NUMBERS = [
  ['partition.fixedCount', 'Partitions', '1'],
  ['concurrency', 'Calls at once in each', '1'],
  ['rateLimit', 'Most calls a second', 'no limit'],
  ['batch.size', 'Rows in each call', 'no batches'],
  ['maxFailures', 'Rows that may fail', '0'],
] as const;
const TRIAL_ROWS = 20;

interface Props {
  submission: FormSubmission;
  /** The run to go on with. */
  continued?: Run;
  /** What must happen before anything can start. */
  obstacle?: string;
}

export function StartStep({ submission, continued, obstacle }: Props) {
  const { job } = useForm();
  const { isReady, isTrying, isStarting, trial, unfinished, error, start } = submission;
  const [abandoned, abandon] = useState<Run>();
  const scripted = job.has(['script']);
  const buttons = (
    <>
      <OperatorButton disabled={!isReady} busy={isTrying} onClick={() => submission.try(scripted ? TRIAL_ROWS : 0)}>
        {scripted ? `Try the first ${TRIAL_ROWS} rows` : 'Dry run'}
      </OperatorButton>
      <OperatorButton
        className="primary"
        disabled={!isReady}
        busy={isStarting}
        onClick={() => start(continued ? goingOnWith(continued) : {})}
      >
        {continued ? 'Go on' : 'Start'}
      </OperatorButton>
    </>
  );
  const earlier = unfinished ?? abandoned;
  return (
    <>
      <Card title="Check and start" note={obstacle} actions={buttons}>
        <div className="body fields">
          {!continued && <Setting label="Name" at="name" size="grow" />}
          {!job.has(['nodes']) &&
            NUMBERS.map(([at, label, placeholder]) => (
              <Setting key={at} label={label} at={at} spelling={TRIMMED} placeholder={placeholder} size="small" />
            ))}
        </div>
        {isTrying && <Loading />}
        <Problem error={error} show={(text) => <BatchMentions text={text} database={submission.database} />} />
        {error instanceof RestartRefusal && (
          <div className="body buttons">
            <button onClick={() => start({ ...goingOnWith(error.run), acceptChanges: true })}>
              Go on anyway (--continue)
            </button>
            <button onClick={() => abandon(error.run)}>Start over (--fresh)…</button>
          </div>
        )}
      </Card>
      {trial && <Trial run={trial} scripted={scripted} onTryAll={() => submission.try(0)} />}
      {earlier && (
        <SecondRun
          earlier={earlier}
          onGoOn={
            unfinished && hasEnded(unfinished) && !unfinished.node ? () => start(goingOnWith(earlier)) : undefined
          }
          onStart={() =>
            start(abandoned ? { fresh: true, runIdentifier: abandoned.runIdentifier } : {}, { confirmed: true })
          }
          onClose={() => (unfinished ? submission.dismiss() : abandon(undefined))}
        />
      )}
    </>
  );
}

interface SecondRunProps {
  earlier: Run;
  onGoOn?: () => void;
  onStart: () => void;
  onClose: () => void;
}

function SecondRun({ earlier: { id, name, inputName, state, rows }, onGoOn, onStart, onClose }: SecondRunProps) {
  const choose = (action: () => void) => () => {
    onClose();
    action();
  };
  const buttons = (
    <>
      <button className="danger" onClick={choose(onStart)}>
        Start a second run
      </button>
      {onGoOn && (
        <button className="primary" onClick={choose(onGoOn)}>
          Go on with that run
        </button>
      )}
    </>
  );
  return (
    <Dialog title="These rows have an unfinished run" buttons={buttons} onClose={onClose}>
      <p>
        <Link href={`/runs/${id}`}>{name}</Link> over {inputName} {state === 'FAILED' ? 'has' : 'is'}{' '}
        {state.toLowerCase()}, and {count(rows.succeeded)} of its {plural(rows.total, 'row')} have succeeded. A second
        run does them all again, under new idempotency keys.
      </p>
    </Dialog>
  );
}
