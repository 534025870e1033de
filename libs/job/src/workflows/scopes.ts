import type { Variable } from '#contracts/job';
import type { Node } from '#contracts/workflow';

export type Variables = Record<string, Variable>;

/** What a node's job, or a supernode's nodes, can see. A shared package's own values are only defaults. */
export function variablesInside(node: Node, outer: Variables): Variables {
  return { ...node.variables, ...outer, ...portVariables(node) };
}

/** Each as port.name, and as name too unless two ports have it. */
export function portVariables({ ports }: Node): Variables {
  const all = Object.entries(ports).flatMap(([port, { variables }]) =>
    Object.entries(variables).map(([name, variable]) => ({ port, name, variable })),
  );
  const unique = all.filter(({ name }) => all.filter((other) => other.name === name).length === 1);
  return Object.fromEntries([
    ...all.map(({ port, name, variable }) => [`${port}.${name}`, variable]),
    ...unique.map(({ name, variable }) => [name, variable]),
  ]);
}
