import { Module } from '@nestjs/common';
import { BatchProcessorController } from './batch-processor.controller';
import { ThreadPool } from './threads/thread-pool';

@Module({ controllers: [BatchProcessorController], providers: [ThreadPool] })
export class BatchProcessorModule {}
