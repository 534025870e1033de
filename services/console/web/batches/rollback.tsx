import { useQuery } from '@tanstack/react-query';
import type { BatchLoad } from '#contracts/load';
import { call } from '../api/client';
import type { Received } from '../api/types';
import { Confirm } from '../ui/confirm';
import { plural } from '../ui/format';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';

interface Props {
  database: string;
  ebatch: number;
  onClose: () => void;
}

/** Its button works only once a dry run has counted what would go, and it removes no other count. */
export function Rollback({ database, ebatch, onClose }: Props) {
  const counted = useQuery({
    queryKey: ['rollback', database, ebatch],
    queryFn: ({ signal }) => call('loads', 'rollback', { database, ebatch, dryRun: true }, { signal }),
    // Counts from an earlier look must not be the ones that are confirmed.
    gcTime: 0,
  });
  const total = counted.data?.tables.reduce((sum, { rows }) => sum + rows, 0);
  const restores = counted.data?.tables.some(({ restored }) => restored > 0);
  return (
    <Confirm
      title={`Roll back batch ${ebatch}?`}
      action={total === undefined ? 'Remove' : `${restores ? 'Roll back' : 'Remove'} ${plural(total, 'row')}`}
      danger
      disabled={!counted.isSuccess}
      perform={() => call('loads', 'rollback', { database, ebatch, expectedRows: total })}
      onClose={onClose}
    >
      <p>
        {restores ? 'Updated rows get their old values back, and added ones are deleted,' : 'These rows are deleted'} in
        one transaction. It cannot be undone.
      </p>
      <Loaded query={counted}>
        {({ tables, loads }) => (
          <>
            <Loads loads={loads} />
            <table className="card">
              <tbody>
                {tables.map(({ table, rows, missing }) => (
                  <tr key={table}>
                    <td className="wide">{table}</td>
                    <td className="number">{missing ? 'no longer there' : plural(rows, 'row')}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </>
        )}
      </Loaded>
    </Confirm>
  );
}

function Loads({ loads }: { loads: Received<BatchLoad>[] }) {
  return (
    <table className="card" aria-label="Loads">
      <tbody>
        {loads.map(({ run, file, rows, loadDate, reloadable, message }, place) => (
          <tr key={place}>
            <td className="wide">
              {file || `Run ${run}`}
              {message && (
                <p className="muted">
                  {reloadable === 'NO' && <b>Cannot be loaded again. </b>}
                  {message}
                </p>
              )}
            </td>
            <td className="number">
              <Time at={loadDate} />
            </td>
            <td className="number">{plural(rows, 'row')}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
