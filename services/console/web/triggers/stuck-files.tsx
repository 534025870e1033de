import { useState } from 'react';
import type { WatchedFile } from '#contracts/definition';
import { call } from '../api/client';
import { useRead } from '../api/queries';
import { Badge } from '../ui/badge';
import { Card } from '../ui/card';
import { Confirm } from '../ui/confirm';
import { plural } from '../ui/format';
import { OperatorButton } from '../ui/operator-button';
import { Pager } from '../ui/pager';
import { Loaded } from '../ui/states';

/** Watched files that will not move until somebody acts. */
export function StuckFiles() {
  const [pageToken, setPage] = useState('');
  const [chosen, choose] = useState<WatchedFile>();
  const query = useRead(
    'definitions',
    'listWatchedFiles',
    { states: ['HELD', 'FAILED', 'NEEDS_RELOAD'], pageToken },
    { every: 3000 },
  );
  return (
    <>
      <Loaded query={query}>
        {({ files, nextPageToken }) =>
          (files.length > 0 || pageToken) && (
            <Card title="Files that need you">
              <table className="stacking">
                <tbody>
                  {files.map((file) => (
                    <tr key={`${file.trigger} ${file.path}`}>
                      <td>
                        <Badge state={file.state} />
                      </td>
                      <td className="wide">
                        <b>{file.path}</b>
                        <p className="muted">{file.message}</p>
                      </td>
                      <td>{file.trigger}</td>
                      <td className="number">
                        <OperatorButton onClick={() => choose(file)}>Reload…</OperatorButton>
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
              <Pager page={pageToken} next={nextPageToken} onPage={setPage} />
            </Card>
          )
        }
      </Loaded>
      {chosen && (
        <Confirm
          title="Take this file again from its top?"
          action="Reload"
          perform={() => call('definitions', 'reloadFile', { file: chosen.path, trigger: chosen.trigger })}
          onClose={() => choose(undefined)}
        >
          <p>
            Runs have had {plural(chosen.rows, 'row')} of {chosen.path}. Any that are still in it will be processed a
            second time.
          </p>
        </Confirm>
      )}
    </>
  );
}
