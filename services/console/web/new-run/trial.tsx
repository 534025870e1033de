import type { Run } from '../api/types';
import { logText } from '../run/details';
import { rowsLeft } from '../run/facts';
import { Outputs } from '../run/outputs';
import { Rejects } from '../run/rejects';
import { Card } from '../ui/card';
import { count, plural } from '../ui/format';

/** What a dry run found. Nothing was called or written. */
export function Trial({ run, scripted, onTryAll }: { run: Run; scripted: boolean; onTryAll: () => void }) {
  const { succeeded, rejected } = run.rows;
  const { warnings, samples, log } = run.report;
  const failed = run.state === 'FAILED';
  const isCutShort = scripted && !failed && rowsLeft(run) > 0;
  const passed = `${plural(succeeded, 'row')} passed, and ${rejected > 0 ? count(rejected) : 'none'} would be rejected.`;
  const requests = scripted ? [] : samples.map(({ request, ...source }) => ({ ...source, text: request }));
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
            {isCutShort && (
              <p>
                It stopped in the middle of a batch, so <code>drain</code> and <code>endBatch</code> have not run for
                that batch, and the output lacks what they would do.
              </p>
            )}
          </div>
          {isCutShort && <button onClick={onTryAll}>Try all {plural(run.rows.total, 'row')}</button>}
        </div>
        {text && <pre>{text}</pre>}
      </Card>
      {rejected > 0 && run.execution && <Rejects run={run} />}
      {scripted && succeeded > 0 && <Outputs run={run} />}
    </>
  );
}
