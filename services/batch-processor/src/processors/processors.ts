import type { Job } from '#contracts/job';
import { type KindName, kindNameOf } from '#job/kinds/kinds';
import type { Processor } from '../targets/processor';
import type { Tools } from './tools';

/** Every processor. Each thread pays for what it loads, so only the one in use is loaded. */
const PROCESSORS: Record<KindName | 'copy', () => { processor: Processor<Tools> }> = {
  copy: () => require('./copy/processor'),
  grpc: () => require('./grpc/processor'),
  handler: () => require('./handler/processor'),
  http: () => require('./http/processor'),
  script: () => require('./script/processor'),
  workflow: () => require('./workflow/processor'),
};

export function processorOf(job: Job): Processor<Tools> {
  return PROCESSORS[kindNameOf(job) ?? 'copy']().processor;
}

export function processorNamed(name: string): Processor<Tools> | undefined {
  return PROCESSORS[name as KindName]?.().processor;
}
