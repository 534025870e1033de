import { useState } from 'react';
import type { WatchedFile } from '#contracts/definition';
import { useRead } from '../api/queries';
import { BatchMentions } from '../batches/links';
import { Badge } from '../ui/badge';
import { Card } from '../ui/card';
import { OperatorButton } from '../ui/operator-button';
import { Pager } from '../ui/pager';
import { Loaded } from '../ui/states';
import { Reload } from './reload';
import { useLoadedDatabase } from './use-loaded-database';

/** Watched files that will not move until somebody acts. */
export function StuckFiles() {
  const [pageToken, setPage] = useState('');
  const [chosen, choose] = useState<WatchedFile>();
  const query = useRead('definitions', 'listWatchedFiles', { stuck: true, pageToken }, { every: 3000 });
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
                        <Reason file={file} />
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
      {chosen && <Reload file={chosen} onClose={() => choose(undefined)} />}
    </>
  );
}

function Reason({ file: { trigger, message } }: { file: WatchedFile }) {
  return (
    <p className="muted">
      <BatchMentions text={message} database={useLoadedDatabase(trigger)} />
    </p>
  );
}
