import type { Launch } from '#contracts/package';
import type { Workflow } from '#sdk';
import { InvalidError } from '#platform/errors';
import { declares } from '#job/workflows/assignments';

const RUN_OPTIONS = { CorrelationId: 'correlationId', RunId: 'runIdentifier' } as const;

interface LoadedPackage {
  /** With only those assignments that are to variables. */
  launch: Launch;
  workflow: Workflow;
  options: { correlationId?: string; runIdentifier?: string };
}

/** `/CorrelationId` and `/RunId` are variables if the package declares them, so it must be read to tell. */
export async function loadWithOptions(
  given: Launch,
  load: (launch: Launch) => Promise<Workflow>,
): Promise<LoadedPackage> {
  const optionNamed = (name: string) =>
    Object.entries(RUN_OPTIONS).find(([it]) => it.toLowerCase() === name.toLowerCase());
  const launch = { ...given, assignments: given.assignments.filter(({ name }) => !optionNamed(name)) };
  const workflow = await load(launch);
  const options: LoadedPackage['options'] = {};
  let hasMoreVariables = false;
  for (const { name, value } of given.assignments) {
    const [parameter, option] = optionNamed(name) ?? [];
    if (!option) continue;
    if (declares(workflow, given.node, name)) {
      launch.assignments.push({ name, value });
      hasMoreVariables = true;
    } else if (option in options) throw new InvalidError(`${parameter} is given twice.`);
    else if (!value) throw new InvalidError(`${parameter} needs a value: /${parameter}=value.`);
    else options[option] = value;
  }
  return { launch, options, workflow: hasMoreVariables ? await load(launch) : workflow };
}
