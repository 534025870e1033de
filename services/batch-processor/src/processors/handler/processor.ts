import { CallProcessor } from '../../calling/call-processor';
import type { Processor } from '../../targets/processor';
import { HandlerProtocol } from './handler-protocol';
import type { Handlers } from './handlers';

const calls = new CallProcessor((scope) => new HandlerProtocol(scope));

export const processor: Processor<{ handlers: Handlers }> = {
  vet: (job, { handlers }) => handlers.check(job),
  async bind(job, input, blocks, { handlers }) {
    await handlers.check(job);
    return calls.bind(job, input, blocks);
  },
  host: (open, send, { handlers }) => handlers.start(open, send),
};
