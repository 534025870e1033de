import type { Run } from '../api/types';
import { logText } from '../run/details';
import { Outputs } from '../run/outputs';
import { Rejects } from '../run/rejects';
import { Card } from '../ui/card';
import { count, plural } from '../ui/format';

/** What a dry run found. Nothing was called or written. */
export function Trial({ run, scripted }: { run: Run; scripted: boolean }) {
  const { succeeded, rejected } = run.rows;
  const { warnings, samples, log } = run.report;
  const failed = run.state === 'FAILED';
  const passed = `${plural(succeeded, 'row')} passed, and ${rejected > 0 ? count(rejected) : 'none'} would be rejected.`;
  const requests = scripted ? [] : samples.map(({ line, request }) => ({ line, text: request }));
  const text = logText([...requests, ...log]);
  return (
    <>
      <Card title={scripted ? 'Trial' : 'Dry run'} note="Nothing was called or written.">
        <div className={`notice ${failed ? 'bad' : rejected > 0 ? 'warn' : 'good'}`} role="status">
          <div>
            <p className="lead">{failed ? run.message : passed}</p>
            {warnings.map((warning) => (
              <p key={warning}>{warning}</p>
            ))}
          </div>
        </div>
        {text && <pre>{text}</pre>}
      </Card>
      {rejected > 0 && <Rejects run={run} />}
      {scripted && succeeded > 0 && <Outputs run={run} />}
    </>
  );
}
