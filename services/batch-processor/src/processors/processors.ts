import type { Job } from '#contracts/job';
import { type KindName, kindNameOf } from '#job/kinds/kinds';
import type { Processor } from '../targets/processor';
import type { Compiler } from './script/compiling/compiler';

/** Every processor. Each thread pays for what it loads, so only the one in use is loaded. */
const PROCESSORS: Record<KindName | 'copy', () => { processor: Processor<{ compiler: Compiler }> }> = {
  copy: () => require('./copy/processor'),
  grpc: () => require('./grpc/processor'),
  http: () => require('./http/processor'),
  script: () => require('./script/processor'),
  workflow: () => require('./workflow/processor'),
};

export function processorOf(job: Job): Processor<{ compiler: Compiler }> {
  return PROCESSORS[kindNameOf(job) ?? 'copy']().processor;
}

export function preload(name: string): void {
  PROCESSORS[name as KindName]?.();
}
