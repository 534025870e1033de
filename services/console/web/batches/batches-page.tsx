import { useState } from 'react';
import { Link, useLocation } from 'wouter';
import type { Batch } from '#contracts/load';
import { useRead } from '../api/queries';
import type { Received } from '../api/types';
import { Field } from '../ui/field';
import { count } from '../ui/format';
import { OperatorButton } from '../ui/operator-button';
import { Empty, Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { useAddress } from '../ui/use-address';
import { batchesLink } from './links';
import { Rollback } from './rollback';

const PAGE = 100;

export function BatchesPage() {
  const [, navigate] = useLocation();
  const address = useAddress<'database' | 'batch' | 'run'>();
  const only = { batch: address.get('batch'), run: address.get('run') };
  const subject = only.batch ? `batch ${only.batch}` : only.run && `the batches of run ${only.run}`;
  const [typed, setTyped] = useState(address.get('database'));
  const [database, setDatabase] = useState(address.get('database'));
  function show() {
    setDatabase(typed.trim());
    navigate(batchesLink(typed.trim(), database ? {} : only), { replace: true });
  }
  return (
    <>
      <title>Batches · rowcall</title>
      <header className="page">
        <h1>Batches</h1>
        {subject && (
          <span className="muted grow">
            only {subject} · <Link href={batchesLink(database)}>show all</Link>
          </span>
        )}
      </header>
      <form
        className="fields"
        onSubmit={(event) => {
          event.preventDefault();
          show();
        }}
      >
        <Field
          label="Database"
          className="grow"
          placeholder="{secret:WAREHOUSE}, a postgres:// URL or a SQLite file"
          value={typed}
          onValue={setTyped}
        />
        <button className="primary">Show batches</button>
      </form>
      {database ? (
        <Batches key={database} database={database} ebatch={Number(only.batch) || 0} runId={only.run} />
      ) : (
        <div className="card">
          <Empty title={subject ? `Name the database of ${subject}` : 'Name a database'}>
            Batches are recorded beside the tables that they were loaded into. Write it as in the job's{' '}
            <code>output.database</code>.
          </Empty>
        </div>
      )}
    </>
  );
}

function Batches({ database, ebatch, runId }: { database: string; ebatch: number; runId: string }) {
  const [limit, setLimit] = useState(PAGE);
  const [chosen, choose] = useState<number>();
  const query = useRead('loads', 'listBatches', { database, ebatch, runId, limit }, { every: 3000 });
  return (
    <Loaded query={query}>
      {({ batches }) => (
        <div className="card">
          {batches.length > 0 ? (
            <BatchesTable batches={batches} onRollback={choose} />
          ) : (
            <Empty title={ebatch || runId ? 'There is no such batch' : 'Nothing has been loaded into this database'} />
          )}
          {batches.length === limit && (
            <footer className="pager">
              <button onClick={() => setLimit(limit + PAGE)}>Show more</button>
            </footer>
          )}
          {chosen !== undefined && <Rollback database={database} ebatch={chosen} onClose={() => choose(undefined)} />}
        </div>
      )}
    </Loaded>
  );
}

function BatchesTable({ batches, onRollback }: { batches: Received<Batch>[]; onRollback: (ebatch: number) => void }) {
  return (
    <table className="stacking">
      <thead>
        <tr>
          <th className="number">Batch</th>
          <th className="wide">File</th>
          <th>Tables</th>
          <th className="number">Rows</th>
          <th className="number">Loaded</th>
          <th>Last run</th>
          <th />
        </tr>
      </thead>
      <tbody>
        {batches.map(({ ebatch, eddFile, eddType, tables, rows, lastLoadDate, runs, rollbackDate }) => (
          <tr key={ebatch}>
            <td className="number" data-label="Batch">
              {ebatch}
            </td>
            <td className="wide">
              {eddFile}
              <p className="muted">{eddType}</p>
            </td>
            <td>{tables.join(', ')}</td>
            <td className="number" data-label="Rows">
              {count(rows)}
            </td>
            <td className="number">
              <Time at={lastLoadDate} />
            </td>
            <td>{runs.length > 0 && <Link href={`/runs/${runs.at(-1)}`}>{runs.at(-1)}</Link>}</td>
            <td className="number">
              {rollbackDate ? (
                <span className="muted">
                  Rolled back <Time at={rollbackDate} />
                </span>
              ) : (
                <OperatorButton onClick={() => onRollback(ebatch)}>Roll back…</OperatorButton>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
