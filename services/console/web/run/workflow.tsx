import dagre from '@dagrejs/dagre';
import { Link } from 'wouter';
import type { NodeRun, RowCounts } from '#contracts/run';
import { Badge, toneOf } from '../ui/badge';
import { Card } from '../ui/card';
import { count, plural, words } from '../ui/format';
import { RowBar } from '../ui/row-bar';

const BOX = { width: 176, height: 62 };
const NO_ROWS: RowCounts = { total: 0, succeeded: 0, rejected: 0 };

export function Workflow({ nodes }: { nodes: NodeRun[] }) {
  const troubled = nodes.filter(({ message, rows }) => message || rows?.rejected);
  return (
    <Card title="Nodes" note="A solid line carries rows, and a dashed one only orders.">
      <Graph nodes={nodes} />
      {troubled.length > 0 && (
        <table className="linked">
          <tbody>
            {troubled.map(({ name, state, message, run, rows }) => (
              <tr key={name}>
                <td>
                  <Badge state={state} />
                </td>
                <td>
                  {run ? (
                    <Link href={`/runs/${run}`} className="row-link">
                      {name}
                    </Link>
                  ) : (
                    name
                  )}
                </td>
                <td className="wide">{message}</td>
                <td className="number bad toned">{rows?.rejected ? `${count(rows.rejected)} rejected` : ''}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}

function Graph({ nodes }: { nodes: NodeRun[] }) {
  const { size, corners, edges } = layOut(nodes);
  return (
    <div className="body graph-frame">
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

function layOut(nodes: NodeRun[]) {
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: 'LR',
    nodesep: 16,
    edgesep: 4,
    ranksep: 48,
    marginy: 12,
  });
  // Nodes are known by their place, since a name such as "constructor" would confuse the layout.
  const places = new Map(nodes.map(({ name }, index) => [name, String(index)]));
  for (const place of places.values()) graph.setNode(place, { ...BOX });
  for (const { name, from, after } of nodes) {
    for (const source of [...after, ...from]) {
      const origin = places.get(source) ?? places.get(source.split('.')[0]!);
      if (origin) graph.setEdge(origin, places.get(name)!, { carriesRows: from.includes(source) });
    }
  }
  dagre.layout(graph);

  const { width, height } = graph.graph() as typeof BOX;
  const centre = (place: string) => graph.node(place) as Spot;
  return {
    size: { width, height },
    corners: [...places.values()].map(centre).map(({ x, y }) => ({ left: x - BOX.width / 2, top: y - BOX.height / 2 })),
    edges: graph.edges().map((edge) => {
      const { points, carriesRows } = graph.edge(edge) as { points: Spot[]; carriesRows: boolean };
      const [from, to] = [centre(edge.v), centre(edge.w)];
      // Every other point is the room kept in a column that the line passes. It crosses that column level.
      const passed = points.slice(2, -2).filter((_, index) => index % 2 === 0);
      return {
        carriesRows,
        path: curve([rightOf(from), ...passed.flatMap((spot) => [leftOf(spot), rightOf(spot)]), leftOf(to)]),
      };
    }),
  };
}

interface Spot {
  x: number;
  y: number;
}

const leftOf = ({ x, y }: Spot): Spot => ({ x: x - BOX.width / 2, y });
const rightOf = ({ x, y }: Spot): Spot => ({ x: x + BOX.width / 2, y });

/** Passes through each spot horizontally. */
function curve(spots: Spot[]): string {
  const parts = spots.map(({ x, y }, index) => {
    const last = spots[index - 1];
    return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  });
  return parts.join('');
}
