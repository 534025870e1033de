import { lineIn } from '#rows/places';
import { useRead } from '../api/queries';
import type { Run } from '../api/types';
import { Card } from '../ui/card';
import { Download } from '../ui/download';
import { count, plural } from '../ui/format';
import { RowsTable } from '../ui/rows-table';
import { Loaded } from '../ui/states';
import { downloadName, following } from './facts';

const LINES_NAMED = 4;

export function Rejects({ run }: { run: Run }) {
  // The server reads every reject for this, so the more there are, the less often we ask.
  const every = Math.min(3000 + run.rows.rejected / 10, 60_000);
  const query = useRead('progress', 'getRejectGroups', { execution: run.execution }, following(run, every));
  return (
    <Card
      title="Rejected rows"
      note="by reason"
      actions={<Download dataset={run.rejectsDataset} name={downloadName(run, 'rejects')} />}
    >
      <Loaded query={query}>
        {({ groups, fields }) => (
          <>
            {groups.map(({ reason, firstRows }, index) => {
              const { rows, code, error, firstLine, firstFile } = reason!;
              // A file's name takes the room of several lines.
              const named = firstFile ? [] : firstRows.slice(0, LINES_NAMED);
              const lines = named.length > 0 ? named.map(({ line }) => line) : [lineIn(firstLine, firstFile)];
              return (
                <details key={lineIn(firstLine, firstFile)} className="reason" open={index === 0}>
                  <summary>
                    <b className="number">{count(rows)}</b>
                    <code className="badge bad">{code}</code>
                    <span className="grow clipped">{error}</span>
                    <span className="muted clipped">
                      {rows === 1 ? 'line' : 'lines'} {lines.join(', ')}
                      {rows > lines.length && ', …'}
                    </span>
                  </summary>
                  <RowsTable fields={['_error', ...fields.slice(0, -3)]} rows={firstRows} />
                  {rows > firstRows.length && (
                    <p className="muted aside">The download has the other {plural(rows - firstRows.length, 'row')}.</p>
                  )}
                </details>
              );
            })}
            {groups.length === 10 && (
              <p className="muted aside">These are the ten commonest reasons. The download has all.</p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
