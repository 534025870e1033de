import { useState } from 'react';
import type { Run } from '../api/types';
import { Card } from '../ui/card';
import { Download } from '../ui/download';
import { FirstRows } from '../ui/first-rows';
import { Empty } from '../ui/states';
import { downloadName, following } from './facts';

/** The main output, and a script's routes. */
export function Outputs({ run }: { run: Run }) {
  const routes = run.report.routes.length > 0 ? run.report.routes : [{ name: '', dataset: run.outputDataset, rows: 0 }];
  // A script may send nothing to the main output.
  const [chosen, choose] = useState(routes.find(({ rows }) => rows > 0)?.name ?? '');
  const { name, dataset } = routes.find((route) => route.name === chosen) ?? routes[0]!;
  const actions = (
    <>
      {routes.length > 1 && (
        <div className="segments" role="group" aria-label="Route">
          {routes.map((route) => (
            <button key={route.name} aria-pressed={route.name === name} onClick={() => choose(route.name)}>
              {route.name || 'Main'}
            </button>
          ))}
        </div>
      )}
      {!run.dryRun && <Download dataset={dataset} name={downloadName(run, name || 'output')} />}
    </>
  );
  return (
    <Card
      title="Output"
      note={run.state === 'COMPLETED' ? 'the first rows' : 'the first rows so far'}
      actions={actions}
    >
      {run.rows.succeeded > 0 ? (
        <FirstRows dataset={dataset} {...following(run, 3000)} />
      ) : (
        <Empty title="No row has succeeded" />
      )}
    </Card>
  );
}
