import type { CallContext } from 'nice-grpc';
import {
  BatchProcessorServiceDefinition,
  type BatchProcessorServiceImplementation,
  type BindRequest,
  type BindResponse,
  type CompileRequest,
  type CompileResponse,
  type DiscoverRequest,
  type DiscoverResponse,
  type ProcessRequest,
  type ProcessResponse,
  type VetRequest,
  type VetResponse,
  type WarmUpRequest,
  type WarmUpResponse,
} from '#contracts/batch_processor';
import { GrpcCall, Job } from '#contracts/job';
import { CheckScriptRequest } from '#contracts/script';
import { GrpcService } from '#platform/grpc/grpc-service';
import { InvalidError } from '#platform/errors';
import { type EncodedRow, splitBlock } from '#rows/block';
import { processorNamed, processorOf } from './processors/processors';
import { checkScript, compileForRows } from './processors/script/bind-script';
import { Tools } from './processors/tools';
import { ThreadPool } from './threads/thread-pool';

@GrpcService(BatchProcessorServiceDefinition)
export class BatchProcessorController implements BatchProcessorServiceImplementation {
  constructor(
    private readonly threads: ThreadPool,
    private readonly tools: Tools,
  ) {}

  async warmUp({ kind, partitions }: WarmUpRequest): Promise<WarmUpResponse> {
    this.threads.warmUp(kind, partitions);
    await processorNamed(kind)?.warmUpTools?.(this.tools);
    return {};
  }

  async vet({ job = Job.create() }: VetRequest): Promise<VetResponse> {
    await processorOf(job).vet?.(job, this.tools);
    return {};
  }

  async bind(requests: AsyncIterable<BindRequest>): Promise<BindResponse> {
    const stream = requests[Symbol.asyncIterator]();
    const first = await stream.next();
    const { job, input, checkOnly } = (!first.done && first.value.open) || {};
    if (!job || !input) throw new InvalidError('The first message must be `open`, with a job and an input.');
    if (checkOnly) return { check: (await compileForRows(this.tools.compiler, job, input, blocksOf(stream))).check };
    return processorOf(job).bind(job, input, blocksOf(stream), this.tools);
  }

  async compile({ check }: CompileRequest): Promise<CompileResponse> {
    return { check: await checkScript(this.tools.compiler, check ?? CheckScriptRequest.create()) };
  }

  async discover({ grpc = GrpcCall.create() }: DiscoverRequest): Promise<DiscoverResponse> {
    const { listMethods } = await import('./processors/grpc/list-methods.js');
    return { found: { methods: await listMethods(grpc) } };
  }

  process(requests: AsyncIterable<ProcessRequest>, context: CallContext): AsyncIterable<ProcessResponse> {
    const responses = this.threads.process(requests, context.signal);
    // Tells the executor that its rows have reached a processor, should this one die of them.
    // An empty header would not be sent.
    context.header.set('rowcall-accepted', 'true');
    context.sendHeader();
    return responses;
  }
}

async function* blocksOf(stream: AsyncIterator<BindRequest>): AsyncGenerator<EncodedRow[]> {
  for await (const { block = Buffer.of() } of { [Symbol.asyncIterator]: () => stream }) yield splitBlock(block);
}
