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
  type WarmUpRequest,
  type WarmUpResponse,
} from '#contracts/batch_processor';
import { GrpcCall } from '#contracts/job';
import { CheckScriptRequest } from '#contracts/script';
import { GrpcService } from '#platform/grpc/grpc-service';
import { bind } from './bind';
import { checkScript } from './processors/script/bind-script';
import { Compiler } from './processors/script/compiling/compiler';
import { ThreadPool } from './threads/thread-pool';

@GrpcService(BatchProcessorServiceDefinition)
export class BatchProcessorController implements BatchProcessorServiceImplementation {
  constructor(
    private readonly threads: ThreadPool,
    private readonly compiler: Compiler,
  ) {}

  async warmUp({ processor, partitions }: WarmUpRequest): Promise<WarmUpResponse> {
    this.threads.warmUp(processor, partitions);
    if (processor === 'SCRIPT')
      await this.compiler.compile({ main: 'empty.ts', files: { 'empty.ts': '' }, declarations: '' });
    return {};
  }

  bind(requests: AsyncIterable<BindRequest>): Promise<BindResponse> {
    return bind(requests, this.compiler);
  }

  async compile({ check }: CompileRequest): Promise<CompileResponse> {
    return { check: await checkScript(this.compiler, check ?? CheckScriptRequest.create()) };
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
