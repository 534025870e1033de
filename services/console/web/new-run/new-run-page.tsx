import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { call, jobFile } from '../api/client';
import type { Run } from '../api/types';
import { canEdit } from '../run/facts';
import { Confirm } from '../ui/confirm';
import { count, plural } from '../ui/format';
import { Empty, Loaded } from '../ui/states';
import { DraftStore } from './draft';
import { JobForm } from './job-form';
import { draftNameFor } from './use-submission';

const FIRST = { text: 'grpc: {}\n' };

export function NewRunPage() {
  const store = DraftStore.named('new', FIRST);
  const [clearing, setClearing] = useState(false);
  return (
    <>
      <title>New run · rowcall</title>
      <header className="page">
        <h1 className="grow">New run</h1>
        <button onClick={() => setClearing(true)}>Clear…</button>
      </header>
      <JobForm store={store} />
      {clearing && (
        <Confirm
          title="Clear the form?"
          action="Clear"
          danger
          perform={async () => store.reset(FIRST)}
          onClose={() => setClearing(false)}
        >
          <p>The job file and any script in it are thrown away. No run is affected.</p>
        </Confirm>
      )}
    </>
  );
}

/** The form, filled in from what the server has stored of a run. */
export function EditRunPage({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ['reopened', id],
    async queryFn({ signal }) {
      const run = (await call('scheduler', 'getRun', { id }, { signal })).run as Run;
      if (!canEdit(run)) return { run };
      const { options, ...draft } = await jobFile('reopen', run.id, { signal });
      return { run, options, store: DraftStore.named(draftNameFor(run), draft) };
    },
    staleTime: 'static',
    gcTime: 0,
    structuralSharing: false,
  });
  return (
    <Loaded query={query}>
      {({ run, store, options }) =>
        store ? (
          <>
            <title>{`Edit ${run.name} · rowcall`}</title>
            <header className="page">
              <h1>
                Edit <Link href={`/runs/${run.id}`}>{run.name}</Link> and go on
              </h1>
              <span className="muted grow">
                {count(run.rows.succeeded)} of its {plural(run.rows.total, 'row')} have succeeded, and are not called
                again.
              </span>
            </header>
            {run.message && <p className="notice warn">{run.message}</p>}
            <JobForm store={store} continued={run} options={options} />
          </>
        ) : (
          <Empty title="Only a job or a workflow that has failed or was stopped can be edited">
            <Link href={`/runs/${run.id}`}>{run.name}</Link> is {run.state.toLowerCase()}.
          </Empty>
        )
      }
    </Loaded>
  );
}
