import { Job, type Variable } from '#contracts/job';
import { Step, type Activation, type Node, type Step_Source, type Workflow } from '#contracts/workflow';
import { InvalidError } from '#platform/errors';
import { portVariables, variablesInside } from '#job/workflows/scopes';

const MAX_STEPS = 1000;

/** A node with a job, and what it has inherited from the supernodes around it. */
export interface Leaf extends Step {
  job: Job;
  activation: Activation;
  /** Whether it comes from another package. */
  shared: boolean;
}

/** What a supernode hands down. */
interface Scope {
  outer?: Scope;
  path: string;
  nodes: Node[];
  variables: Record<string, Variable>;
  from: () => Step_Source[];
  after: () => string[];
  activation: Activation;
  deactivate?: boolean;
  shared: boolean;
}

/** Dissolves supernodes, so that every edge joins two jobs. @throws InvalidError for a bad or unknown name. */
export function flatten({ nodes, variables }: Workflow): Leaf[] {
  const activation = { mode: 'BOTH', retrain: 'TEACH' } as const;
  const leaves = leavesOf({ path: '', nodes, variables, from: () => [], after: () => [], activation, shared: false });
  if (leaves.length === 0) throw new InvalidError('The workflow has no nodes.');
  if (leaves.length > MAX_STEPS)
    throw new InvalidError(`The workflow has ${leaves.length} jobs, and the limit is ${MAX_STEPS}.`);
  return leaves;
}

function leavesOf(scope: Scope): Leaf[] {
  return scope.nodes.flatMap((node) => {
    checkNode(node, scope);
    const inner = enter(node, scope);
    const { job } = node;
    if (!job) return leavesOf(inner);

    const name = scope.path + node.name;
    const ownRows = hasInput(job);
    if (ownRows && node.from.length > 0)
      throw new InvalidError(`Node ${name} has both an input and \`from\`. Give it one.`);
    const from = ownRows ? [] : inner.from();
    if (!ownRows && from.length === 0)
      throw new InvalidError(`Node ${name} has no rows. Give it job.input or \`from\`.`);
    const variables = { ...job.variables, ...inner.variables };
    const { activation, deactivate, shared } = inner;
    const step = Step.create({ name, from, after: [...new Set(inner.after())], deactivate });
    return [{ ...step, job: Job.create({ ...job, name: job.name || name, variables }), activation, shared }];
  });
}

export function hasInput({ input }: Job): boolean {
  return [input?.file, input?.text, input?.dataset, input?.query].some((source) => source !== undefined);
}

function checkNode({ name, job, nodes, package: file }: Node, { path, nodes: siblings }: Scope): void {
  if (!/^[^./\p{Cc}]+$/u.test(name))
    throw new InvalidError(`"${path}${name}" cannot name a node. A name is not empty and has no . or /`);
  if (siblings.filter((node) => node.name === name).length > 1)
    throw new InvalidError(`Two nodes are called ${path}${name}.`);
  if (file && nodes.length === 0)
    throw new InvalidError(`Node ${path}${name} names a package that has not been loaded.`);
  if (Boolean(job) === nodes.length > 0)
    throw new InvalidError(`Node ${path}${name} needs exactly one of job, nodes and package.`);
  if (job?.triggers.length) throw new InvalidError(`Node ${path}${name} has triggers, which belong on the workflow.`);
}

function enter(node: Node, outer: Scope): Scope {
  const { mode = 'MODE_UNSPECIFIED', retrain = 'RETRAIN_UNSPECIFIED' } = node.activation ?? {};
  const here = `Node ${outer.path}${node.name}`;
  const fedFromAbove = node.from.length === 0;
  return {
    outer,
    path: `${outer.path}${node.name}/`,
    nodes: node.nodes,
    variables: variablesInside(node, outer.variables),
    from: () => (fedFromAbove ? outer.from() : node.from.flatMap((source) => sourcesNamed(source, outer, here))),
    after: () => [...outer.after(), ...node.after.flatMap((name) => jobsIn(...lookUp(name, outer, here)))],
    activation: {
      mode: mode === 'MODE_UNSPECIFIED' ? outer.activation.mode : mode,
      retrain: retrain === 'RETRAIN_UNSPECIFIED' ? outer.activation.retrain : retrain,
    },
    deactivate: deactivateSetting(portVariables(node)) ?? outer.deactivate,
    shared: outer.shared || node.package !== '',
  };
}

export function deactivateSetting(variables: Record<string, Variable>): boolean | undefined {
  const settings = Object.entries(variables).filter(
    ([name, { value }]) => /(^|\.)deactivate$/i.test(name) && value !== '',
  );
  const bad = settings.find(([, { value }]) => !/^(true|false)$/i.test(value));
  if (bad) throw new InvalidError(`${bad[0]} is "${bad[1].value}", and must be true or false.`);
  return settings.length === 0 ? undefined : settings.every(([, { value }]) => value.toLowerCase() === 'true');
}

function sourcesNamed(source: string, scope: Scope, here: string): Step_Source[] {
  const [name = '', ...route] = source.split('.');
  const steps = outputsOf(...lookUp(name, scope, here));
  return steps.map((step) => ({ step, route: route.join('.') }));
}

/** The nearest node of that name, and the path of the supernode it is in. */
function lookUp(name: string, start: Scope, here: string): [Node, string] {
  for (let scope: Scope | undefined = start; scope; scope = scope.outer) {
    const node = scope.nodes.find((candidate) => candidate.name === name);
    if (node) return [node, scope.path];
  }
  const known = start.nodes.map((node) => node.name).join(', ');
  throw new InvalidError(`${here} names the node "${name}", which does not exist. Beside it are: ${known}.`);
}

function jobsIn({ name, job, nodes }: Node, path: string): string[] {
  return job ? [path + name] : nodes.flatMap((node) => jobsIn(node, `${path}${name}/`));
}

function outputsOf({ name, job, nodes }: Node, path: string): string[] {
  if (job) return [path + name];
  const feeding = new Set(nodes.flatMap((node) => node.from));
  return nodes.filter((node) => !feeding.has(node.name)).flatMap((node) => outputsOf(node, `${path}${name}/`));
}
