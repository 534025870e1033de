import { useEffect, useRef } from 'react';
import { Link } from 'wouter';
import type { RowCounts } from '#contracts/run';
import { useRead } from '../api/queries';
import type { NodeRun, Run } from '../api/types';
import { BatchMentions, destinationOf, TablesLink } from '../batches/links';
import { Badge, toneOf } from '../ui/badge';
import { Card } from '../ui/card';
import { count, plural, words } from '../ui/format';
import { RowBar } from '../ui/row-bar';
import { RowLink } from '../ui/row-link';
import { holdUpOf } from './facts';
import { BOX, layOut } from './graph-layout';

const NO_ROWS: RowCounts = { total: 0, succeeded: 0, rejected: 0 };

export function Workflow({ run: { id, nodes } }: { run: Run }) {
  const version = nodes.map(({ state, rows }) => [state, state !== 'RUNNING' && rows]);
  const runs = useRead('scheduler', 'listRuns', { parent: id, pageSize: nodes.length }, { version }).data?.runs;
  const loaders = new Set(runs?.filter(({ report }) => report?.load).map(({ node }) => node));
  const notable = nodes.filter(
    (node) => node.message || holdUpOf(node) || node.rows?.rejected || loaders.has(node.name),
  );
  return (
    <Card title="Nodes" note="A solid line carries rows, and a dashed one only orders.">
      <Graph nodes={nodes} />
      {notable.length > 0 && (
        <table className="linked stacking">
          <tbody>
            {notable.map((node) => (
              <NodeRow key={node.name} node={node} hasLoaded={loaders.has(node.name)} />
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}

function NodeRow({ node, hasLoaded }: { node: NodeRun; hasLoaded: boolean }) {
  const { name, state, message, run, rows } = node;
  // Only its job names the database.
  const enabled = hasLoaded || (state === 'FAILED' && run !== '');
  const own = useRead('scheduler', 'getRun', { id: run }, { enabled, version: state }).data;
  return (
    <tr>
      <td>
        <Badge state={state} />
      </td>
      <td>
        <RowLink run={run}>{name}</RowLink>
      </td>
      <td className="wide">
        {holdUpOf(node) || <BatchMentions text={message} database={destinationOf(own?.job).database} />}
        {hasLoaded && own && (
          <p>
            Table <TablesLink run={own.run as Run} job={own.job} />
          </p>
        )}
      </td>
      <td className="number bad toned">{rows?.rejected ? `${count(rows.rejected)} rejected` : ''}</td>
    </tr>
  );
}

function Graph({ nodes }: { nodes: NodeRun[] }) {
  const { size, corners, edges } = layOut(nodes);
  const frame = useRef<HTMLDivElement>(null);
  const failed = nodes.find(({ state }) => state === 'FAILED')?.name;
  useEffect(() => {
    const node = frame.current!.querySelector<HTMLElement>('.node.bad');
    if (!node) return;
    const { clientWidth, clientHeight } = frame.current!;
    frame.current!.scrollTo(
      node.offsetLeft + (BOX.width - clientWidth) / 2,
      node.offsetTop + (BOX.height - clientHeight) / 2,
    );
  }, [failed]);
  return (
    <div ref={frame} className="body graph-frame">
      <div className="graph" style={size}>
        <svg {...size} aria-hidden>
          <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 0 8 4 0 8z" />
          </marker>
          {edges.map(({ path, carriesRows }, index) => (
            <path key={index} d={path} strokeDasharray={carriesRows ? undefined : '4 4'} markerEnd="url(#arrow)" />
          ))}
        </svg>
        {nodes.map(({ name, state, run, rows = NO_ROWS }, index) => {
          const box = { className: `node ${toneOf(state)}`, style: { ...BOX, ...corners[index] }, title: name };
          const content = (
            <>
              <b className="clipped">{name}</b>
              <span className="clipped">
                <span className="toned">{words(state)}</span>{' '}
                {run && <span className="muted">· {plural(rows.total, 'row')}</span>}
              </span>
              <RowBar rows={rows} />
            </>
          );
          return run ? (
            <Link key={name} href={`/runs/${run}`} {...box}>
              {content}
            </Link>
          ) : (
            <div key={name} {...box}>
              {content}
            </div>
          );
        })}
      </div>
    </div>
  );
}
