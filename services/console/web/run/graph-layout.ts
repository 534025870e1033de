import dagre from '@dagrejs/dagre';
import type { NodeRun } from '../api/types';

export const BOX = { width: 176, height: 62 };

export function layOut(nodes: NodeRun[]) {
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
