import { DatasetServiceDefinition } from '#contracts/dataset';
import { DefinitionServiceDefinition } from '#contracts/definition';
import { DiscoveryServiceDefinition } from '#contracts/discovery';
import { LoadServiceDefinition } from '#contracts/load';
import { ProgressServiceDefinition } from '#contracts/progress';
import { SchedulerServiceDefinition } from '#contracts/scheduler';
import { ScriptServiceDefinition } from '#contracts/script';
import { UserServiceDefinition } from '#contracts/user';

/** All that a browser can reach, whatever its credentials. The browser's code takes its types from here. */
export const SERVICES = {
  scheduler: { definition: SchedulerServiceDefinition, host: 'scheduler' },
  definitions: { definition: DefinitionServiceDefinition, host: 'scheduler' },
  users: { definition: UserServiceDefinition, host: 'scheduler' },
  datasets: { definition: DatasetServiceDefinition, host: 'executor' },
  discovery: { definition: DiscoveryServiceDefinition, host: 'executor' },
  loads: { definition: LoadServiceDefinition, host: 'executor' },
  progress: { definition: ProgressServiceDefinition, host: 'executor' },
  scripts: { definition: ScriptServiceDefinition, host: 'executor' },
} as const;
