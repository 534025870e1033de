import { useQuery } from '@tanstack/react-query';
import { call } from '../api/client';
import { Confirm } from '../ui/confirm';
import { plural } from '../ui/format';
import { Loaded } from '../ui/states';

interface Props {
  database: string;
  ebatch: number;
  onClose: () => void;
}

/** Its button works only once a dry run has counted what would go. */
export function Rollback({ database, ebatch, onClose }: Props) {
  const counted = useQuery({
    queryKey: ['rollback', database, ebatch],
    queryFn: ({ signal }) => call('loads', 'rollback', { database, ebatch, dryRun: true }, { signal }),
    // Counts from an earlier look must not be the ones that are confirmed.
    gcTime: 0,
  });
  const total = counted.data?.tables.reduce((sum, { rows }) => sum + rows, 0);
  return (
    <Confirm
      title={`Roll back batch ${ebatch}?`}
      action={total === undefined ? 'Remove' : `Remove ${plural(total, 'row')}`}
      danger
      disabled={!counted.isSuccess}
      perform={() => call('loads', 'rollback', { database, ebatch })}
      onClose={onClose}
    >
      <p>These rows are deleted in one transaction. It cannot be undone.</p>
      <Loaded query={counted}>
        {({ tables }) => (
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
        )}
      </Loaded>
    </Confirm>
  );
}
