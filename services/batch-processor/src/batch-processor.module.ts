import { Module } from '@nestjs/common';
import { BatchProcessorController } from './batch-processor.controller';
import { Compiler } from './processors/script/compiling/compiler';
import { ThreadPool } from './threads/thread-pool';

@Module({ controllers: [BatchProcessorController], providers: [ThreadPool, Compiler] })
export class BatchProcessorModule {}
