import { Module } from '@nestjs/common';
import { BatchProcessorController } from './batch-processor.controller';
import { TOOL_PROVIDERS } from './processors/tools';
import { ThreadPool } from './threads/thread-pool';

@Module({ controllers: [BatchProcessorController], providers: [ThreadPool, ...TOOL_PROVIDERS] })
export class BatchProcessorModule {}
