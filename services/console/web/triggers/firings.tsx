import { useState } from 'react';
import { useRead } from '../api/queries';
import { Badge } from '../ui/badge';
import { Card } from '../ui/card';
import { plural } from '../ui/format';
import { Pager } from '../ui/pager';
import { RowLink } from '../ui/row-link';
import { Empty, Loaded } from '../ui/states';
import { Time } from '../ui/time';

export function Firings() {
  const [pageToken, setPage] = useState('');
  const query = useRead('definitions', 'listFirings', { pageSize: 20, pageToken }, { every: 3000 });
  return (
    <Card title="Firings" note="newest first">
      <Loaded query={query}>
        {({ firings, nextPageToken }) => (
          <>
            {firings.length === 0 && <Empty title="Nothing has fired yet" />}
            <table className="linked">
              <tbody>
                {firings.map(({ id, state, trigger, run, file, rows, message, scheduledTime, retryTime, firedBy }) => (
                  <tr key={id}>
                    <td>
                      <Badge state={state} />
                    </td>
                    <td className="wide">
                      <RowLink run={run}>{trigger}</RowLink>{' '}
                      {file && (
                        <span className="muted">
                          {plural(rows, 'row')} of {file}
                        </span>
                      )}
                      {firedBy && <p className="muted">Fired by {firedBy}</p>}
                      {message && <p className="muted">{message}</p>}
                      {retryTime && (
                        <p className="muted">
                          It is tried again at <Time at={retryTime} />.
                        </p>
                      )}
                    </td>
                    <td className="number">
                      <Time at={scheduledTime} />
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
            <Pager page={pageToken} next={nextPageToken} onPage={setPage} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
