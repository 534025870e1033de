import { Module } from '@nestjs/common';
import { Callers } from './callers';
import { Site } from './site';

@Module({ providers: [Callers, Site] })
export class ConsoleModule {}
