import { Link } from 'wouter';
import type { Run_State } from '#contracts/run';
import { useRead } from '../api/queries';
import type { Run } from '../api/types';
import { elapsed, holdUpOf } from '../run/facts';
import { Badge } from '../ui/badge';
import { count, duration, words } from '../ui/format';
import { Pager } from '../ui/pager';
import { RowBar } from '../ui/row-bar';
import { RowLink } from '../ui/row-link';
import { Empty, Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { useAddress } from '../ui/use-address';
import { useListKeys } from './use-list-keys';

const STATES: Run_State[] = ['RUNNING', 'PAUSED', 'FAILED', 'STOPPED', 'COMPLETED'];

export function RunsPage() {
  const address = useAddress<'name' | 'state' | 'correlation' | 'parent' | 'page'>();
  const filter = {
    name: address.get('name').trim(),
    state: STATES.find((state) => state === address.get('state')),
    correlationId: address.get('correlation').trim(),
    parent: address.get('parent'),
  };
  const query = useRead(
    'scheduler',
    'listRuns',
    { ...filter, ignoreCase: true, pageToken: address.get('page') },
    { every: 2000 },
  );
  useListKeys();

  const textFilter = (key: 'name' | 'correlation', label: string) => (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={address.get(key)}
      onChange={({ target }) => address.set({ [key]: target.value, page: '' }, { replace: true })}
    />
  );
  return (
    <>
      <title>Runs · rowcall</title>
      <header className="page">
        <h1>Runs</h1>
        <span className="muted grow">
          {filter.parent && (
            <>
              started by <Link href={`/runs/${filter.parent}`}>{filter.parent}</Link>
            </>
          )}
        </span>
        <search className="buttons">
          {textFilter('name', 'Name')}
          {textFilter('correlation', 'Correlation id')}
          <div className="segments" role="group" aria-label="State">
            {[undefined, ...STATES].map((state) => (
              <button
                key={state ?? ''}
                aria-pressed={state === filter.state}
                onClick={() => address.set({ state, page: '' })}
              >
                {state ? words(state) : 'All'}
              </button>
            ))}
          </div>
        </search>
      </header>
      <Loaded query={query}>
        {({ runs, nextPageToken }) => (
          <div className="card">
            {runs.length > 0 ? (
              <RunsTable runs={runs as Run[]} />
            ) : (
              <NoRuns filtered={Object.values(filter).some(Boolean)} />
            )}
            <Pager page={address.get('page')} next={nextPageToken} onPage={(page) => address.set({ page })} />
          </div>
        )}
      </Loaded>
    </>
  );
}

function NoRuns({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty title="No run matches">
      <Link href="/">Clear the filters</Link>
    </Empty>
  ) : (
    <Empty title="No runs yet">
      <Link href="/new">Start one here</Link>, or with <code>rowcall run job.yaml --server HOST:PORT</code>.
    </Empty>
  );
}

function RunsTable({ runs }: { runs: Run[] }) {
  return (
    <table className="linked">
      <thead>
        <tr>
          <th>State</th>
          <th className="wide">Run</th>
          <th>Progress</th>
          <th className="number">Rows</th>
          <th className="number">Rejected</th>
          <th className="number">Started</th>
          <th className="number">Took</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.id}>
            <td>
              <Badge state={run.state} />
            </td>
            <td className="wide">
              <RowLink run={run.id}>{run.name}</RowLink>{' '}
              <span className="muted">
                {[run.inputName, run.runIdentifier, run.correlationId].filter(Boolean).join(' · ')}
              </span>
              {run.message && <p className="muted clipped">{run.message}</p>}
              {holdUpOf(run) && <p className="muted clipped">{holdUpOf(run)}</p>}
            </td>
            <td>
              <RowBar rows={run.rows} />
            </td>
            <td className="number">{count(run.rows.total)}</td>
            <td className={`number ${run.rows.rejected ? 'bad toned' : 'muted'}`}>{count(run.rows.rejected)}</td>
            <td className="number">
              <Time at={run.createdAt} />
            </td>
            <td className="number">{duration(elapsed(run))}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
