import { Module } from '@nestjs/common';
import { provideDispatcher } from '#platform/dispatch/provide-dispatcher';
import { provideStore } from '#platform/store/open-store';
import { NotifyTask } from './notifications/notify-task';
import { Retention } from './retention/retention';
import { RunTask } from './runs/run-task';
import { Runs } from './runs/runs';
import { Submitter } from './runs/submitter';
import { Tracker } from './runs/tracker';
import { SchedulerController } from './scheduler.controller';
import { SCHEDULER_SCHEMA } from './schema';

@Module({
  controllers: [SchedulerController],
  providers: [
    provideStore(SCHEDULER_SCHEMA),
    provideDispatcher,
    Runs,
    Submitter,
    Tracker,
    RunTask,
    NotifyTask,
    Retention,
  ],
})
export class SchedulerModule {}
