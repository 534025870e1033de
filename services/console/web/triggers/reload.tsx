import type { WatchedFile } from '#contracts/definition';
import { call } from '../api/client';
import { once } from '../api/intentions';
import { useRead } from '../api/queries';
import { BatchMentions } from '../batches/links';
import { Confirm } from '../ui/confirm';
import { plural } from '../ui/format';
import { useLoadedDatabase } from './use-loaded-database';

/** It is about the file as it was when the dialog opened, and the server refuses it if that has changed. */
export function Reload({
  file: { path, trigger, rows, version },
  onClose,
}: {
  file: WatchedFile;
  onClose: () => void;
}) {
  const database = useLoadedDatabase(trigger);
  const [status] = useRead('definitions', 'listTriggers', { trigger }).data?.triggers ?? [];
  const request = { file: path, trigger, expectedVersion: version };
  return (
    <Confirm
      title="Take this file again from its top?"
      action="Reload"
      perform={() => once(request, (requestId) => call('definitions', 'reloadFile', { ...request, requestId }))}
      showRefusal={(text) => <BatchMentions text={text} database={database} />}
      onClose={onClose}
    >
      <p>
        Runs have had {plural(rows, 'row')} of {path}. Any that are still in it will be processed a second time.
      </p>
      {status?.enabled === false && (
        <p>
          <b>{trigger} is disabled.</b> Nothing is taken until it is enabled or fired.
        </p>
      )}
    </Confirm>
  );
}
