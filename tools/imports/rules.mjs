/** Each may import only those before it. */
const LIBRARIES = ['platform', 'rows', 'job', 'connectors'];
const FRAMEWORK = /^(@nestjs\/|typeorm|libs\/platform\/src\/store\/)/;

/** What is wrong with these imports, one line each. */
export function findProblems(imports) {
  const misplaced = imports.flatMap(({ from, to }) => {
    const rule = brokenRule(from, to);
    return rule ? [`${from} imports ${to}: ${rule}`] : [];
  });
  return [...misplaced, ...findCycles(imports)];
}

function brokenRule(from, to) {
  const [[layer, unit], [toLayer, toUnit]] = [from.split('/'), to.split('/')];
  if (layer === 'services') {
    const reachesOver = toLayer === 'services' && toUnit !== unit && unit !== 'cli';
    return reachesOver && 'services meet only in the contracts, and only cli puts them together.';
  }
  if (toLayer === 'services') return 'a library knows no service.';
  if (toLayer === 'libs' && LIBRARIES.indexOf(toUnit) > LIBRARIES.indexOf(unit)) {
    return `libraries are in the order ${LIBRARIES.join(', ')}.`;
  }
  return unit !== 'platform' && FRAMEWORK.test(to) && 'only the platform and the services know Nest or the store.';
}

/** An import is an edge between two neighbours in the folder where its paths part, each a file or a whole folder. */
function findCycles(imports) {
  const edges = new Map();
  for (const { from, to } of imports.filter(({ from, to }) => from !== to)) {
    const [a, b] = [from.split('/'), to.split('/')];
    const depth = a.findIndex((name, at) => name !== b[at]) + 1;
    const [source, target] = [a, b].map((path) => path.slice(0, depth).join('/'));
    if (!edges.has(source)) edges.set(source, new Map());
    edges.get(source).set(target, `${from} -> ${to}`);
  }

  const cycles = [];
  const done = new Set();
  const visit = (node, trail) => {
    if (trail.includes(node)) {
      const loop = [...trail.slice(trail.indexOf(node)), node];
      const witnesses = loop.slice(1).map((next, at) => `\n  ${edges.get(loop[at]).get(next)}`);
      cycles.push(`There is a cycle, ${loop.join(' -> ')}:${witnesses.join('')}`);
    } else if (!done.has(node)) {
      for (const next of edges.get(node)?.keys() ?? []) visit(next, [...trail, node]);
      done.add(node);
    }
  };
  for (const node of edges.keys()) visit(node, []);
  return cycles;
}
