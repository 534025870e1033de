import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/queries';
import type { ResponseOf, Run } from '../api/types';
import { destinationOf, TablesLink } from '../batches/links';
import { Badge } from '../ui/badge';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { Actions } from './actions';
import { Advice } from './advice';
import { Counts } from './counts';
import { Details } from './details';
import { isWorkflow } from './facts';
import { Outputs } from './outputs';
import { PaceChart } from './pace-chart';
import { Partitions } from './partitions';
import { Rejects } from './rejects';
import { Workflow } from './workflow';

/** In the order of the questions: how does it stand, what do I press, which rows failed and why. */
export function RunPage({ id }: { id: string }) {
  // Also after its end, since somebody else may restart it.
  const query = useRead('scheduler', 'getRun', { id }, { every: 1000 });
  return <Loaded query={query}>{({ run, job }) => <RunView run={run as Run} job={job} />}</Loaded>;
}

function RunView({ run, job }: { run: Run; job: ResponseOf<'scheduler', 'getRun'>['job'] }) {
  const { tables, database } = destinationOf(job);
  return (
    <>
      <title>{`${run.name} · rowcall`}</title>
      <header className="page">
        <div className="grow">
          <h1>
            {run.node || run.name} <Badge state={run.state} />
          </h1>
          <dl className="facts">
            <Fact name="Run">{run.id}</Fact>
            <Fact name="Part of">{run.parent && <Link href={`/runs/${run.parent}`}>{run.parent}</Link>}</Fact>
            <Fact name="Input">{run.inputName}</Fact>
            <Fact name="Identifier">{run.runIdentifier}</Fact>
            <Fact name="Correlation">
              {run.correlationId && (
                <Link href={`/?correlation=${encodeURIComponent(run.correlationId)}`}>{run.correlationId}</Link>
              )}
            </Fact>
            <Fact name="Started">
              <Time at={run.createdAt} /> {run.createdBy && `by ${run.createdBy}`}
            </Fact>
            <Fact name="Table">{tables.length > 0 && <TablesLink run={run} job={job} />}</Fact>
            <Fact name={`Try ${run.tries}`}>
              {run.tries > 1 && (
                <>
                  <Time at={run.startedAt} /> by {run.startedBy}
                </>
              )}
            </Fact>
            <Fact name="Invoked">
              {job?.workflow && <Link href={`/?parent=${run.id}`}>runs of {job.workflow.name}</Link>}
            </Fact>
          </dl>
        </div>
        <Actions run={run} database={database} isBatched={job?.batch !== undefined} />
      </header>
      <Advice run={run} database={database} />
      <Counts run={run} />
      {isWorkflow(run) && <Workflow run={run} />}
      {run.execution && (
        <>
          {run.rows.rejected > 0 && <Rejects run={run} />}
          <div className="halves">
            <Partitions run={run} />
            <PaceChart run={run} />
          </div>
          <Outputs run={run} />
        </>
      )}
      <Details run={run} />
    </>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt> <dd>{children}</dd>
    </div>
  );
}
