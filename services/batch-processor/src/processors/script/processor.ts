import type { Processor } from '../../targets/processor';
import { bindScript } from './bind-script';
import type { Compiler } from './compiling/compiler';
import { ScriptPartition } from './script-partition';

export const processor: Processor<{ compiler: Compiler }> = {
  warmUpTools: ({ compiler }) => compiler.compile({ main: 'empty.ts', files: { 'empty.ts': '' }, declarations: '' }),
  bind: async (job, input, blocks, { compiler }) => ({
    binding: await bindScript(compiler, job, input, blocks),
  }),
  start: (open, send) => new ScriptPartition(open, send),
};
