import type { Processor } from '../../targets/processor';
import { bindScript } from './bind-script';
import type { Compiler } from './compiling/compiler';
import { ScriptPartition } from './script-partition';

export const processor: Processor<{ compiler: Compiler }> = {
  bind: async (job, input, blocks, { compiler }) => ({
    binding: await bindScript(compiler, job, input, blocks),
  }),
  start: (open, send) => new ScriptPartition(open, send),
};
