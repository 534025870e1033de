import { useQuery } from '@tanstack/react-query';
import { call, firstOf } from '../api/client';
import { RowsTable } from './rows-table';
import { Empty, Loaded } from './states';

const ROWS = 20;

interface Props {
  dataset: string;
  /** As for `useRead`. */
  version?: unknown;
  every?: number | false;
}

export function FirstRows({ dataset, version, every }: Props) {
  const query = useQuery({
    queryKey: ['first rows', dataset, version],
    async queryFn({ signal }) {
      const [described, first] = await Promise.all([
        call('datasets', 'getDataset', { dataset }, { signal }),
        firstOf('datasets', 'readRows', { dataset }, { signal }),
      ]);
      return { fields: described.dataset?.fields ?? [], rows: first?.rows.slice(0, ROWS) ?? [] };
    },
    refetchInterval: ({ state }) => state.data !== undefined && every,
  });
  return (
    <Loaded query={query}>
      {(table) => (table.rows.length > 0 ? <RowsTable {...table} /> : <Empty title="No rows" />)}
    </Loaded>
  );
}
