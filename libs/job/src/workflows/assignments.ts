import { Variable } from '#contracts/job';
import type { Launch } from '#contracts/package';
import type { Workflow } from '#contracts/workflow';
import { InvalidError } from '#platform/errors';
import type { Keys } from '../job-file/set-value';
import { ValueError } from '#rows/values/value-error';
import type { Variables } from './scopes';
import { withTypedValue } from './variable-values';

/** The package and every port have it, declared or not. */
const DEACTIVATE = 'Deactivate';

/** A variable that an assignment can reach. */
interface Slot {
  /** "" for the package's own. */
  port: string;
  name: string;
  among: Variables;
  keys: Keys;
}

export interface Change {
  /** Where the variable is, or would be, in the package's file. */
  keys: Keys;
  before: Variable;
  after: Variable;
}

/** Sets the workflow's variables in place. @throws InvalidError for a bad name or value. */
export function assign(workflow: Workflow, { node, assignments }: Pick<Launch, 'node' | 'assignments'>): Change[] {
  const slots = [...slotsIn('', workflow.variables, []), ...(node ? portSlots(workflow, node) : [])];
  const assigned = new Set<Slot>();
  return assignments.map(({ name, value }) => {
    const slot = slotNamed(name, slots, node);
    if (assigned.has(slot)) throw new InvalidError(`The variable ${label(slot)} is given twice.`);
    assigned.add(slot);
    const declared = slot.among[slot.name];
    if (declared?.readOnly) throw new InvalidError(`The variable ${label(slot)} is read-only.`);
    if (isDeactivate(slot.name) && !/^(true|false)$/i.test(value))
      throw new InvalidError(`${name} is "${value}", and must be true or false.`);
    try {
      const after = withTypedValue(declared ?? Variable.create({ type: 'LOGICAL' }), value);
      slot.among[slot.name] = after;
      return { keys: slot.keys, before: declared ?? Variable.create(), after };
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw new InvalidError(`The variable ${label(slot)} is ${declared?.type}: ${error.message}.`, { cause: error });
    }
  });
}

/** Whether the package, or a port of the node, has a variable of this name in any letter case. */
export function declares(workflow: Workflow, node: string, name: string): boolean {
  const slots = [...slotsIn('', workflow.variables, []), ...portSlots(workflow, node)];
  return slots.some((slot) => slot.name.toLowerCase() === name.toLowerCase());
}

function portSlots({ nodes }: Workflow, name: string): Slot[] {
  const index = nodes.findIndex((node) => node.name === name);
  // Why there is no such node is for the scheduler to say, unless a variable depends on it.
  return Object.entries(nodes[index]?.ports ?? {}).flatMap(([port, { variables }]) =>
    slotsIn(port, variables, ['nodes', index, 'ports', port]),
  );
}

function slotsIn(port: string, among: Variables, keys: Keys): Slot[] {
  const declared = Object.keys(among);
  const names = declared.some(isDeactivate) ? declared : [...declared, DEACTIVATE];
  return names.map((name) => ({ port, name, among, keys: [...keys, 'variables', name] }));
}

/** The exact spelling comes before any letter case, and a port's variable before the package's. */
function slotNamed(typed: string, slots: Slot[], node: string): Slot {
  for (const fold of [(text: string) => text, (text: string) => text.toLowerCase()]) {
    const qualified = slots.filter(({ port, name }) => fold(`${port}.${name}`) === fold(typed));
    const bare = slots.filter(({ name }) => fold(name) === fold(typed));
    const found = [qualified, bare.filter(({ port }) => port), bare].find((matches) => matches.length > 0);
    if (found?.length === 1) return found[0]!;
    if (found) throw new InvalidError(`"${typed}" is ambiguous: it could be ${found.map(label).join(' or ')}.`);
  }
  const known = slots.filter(({ among, name }) => name in among).map(label);
  const ports = node
    ? ` or on the ports of a node "${node}" outside any supernode`
    : ", and a port's can be set only when its node is chosen";
  throw new InvalidError(
    `There is no variable "${typed}" in the package${ports}. There are: ${known.join(', ') || '(none)'}.`,
  );
}

function label({ port, name }: Slot): string {
  return port ? `${port}.${name}` : name;
}

function isDeactivate(name: string): boolean {
  return name.toLowerCase() === DEACTIVATE.toLowerCase();
}
