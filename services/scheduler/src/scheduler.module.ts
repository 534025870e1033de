import { Module } from '@nestjs/common';
import { Chores } from '#platform/chores';
import { provideDispatcher } from '#platform/dispatch/provide-dispatcher';
import { Leases } from '#platform/leases';
import { provideStore } from '#platform/store/open-store';
import { DefinitionController } from './definitions/definition.controller';
import { Control } from './control/control';
import { EagleMl } from './control/eagle-ml';
import { NotifyTask } from './notifications/notify-task';
import { Retention } from './retention/retention';
import { Requests } from './runs/requests';
import { Reruns } from './runs/reruns';
import { RunTask } from './runs/run-task';
import { Runs } from './runs/runs';
import { Submitter } from './runs/submitter';
import { Tracker } from './runs/tracker';
import { Tries } from './runs/tries';
import { Watcher } from './runs/watcher';
import { SchedulerController } from './scheduler.controller';
import { SCHEDULER_SCHEMA } from './schema';
import { TRIGGER_PROVIDERS } from './triggers/providers';
import { Driver } from './workflows/driver';
import { FinishedNodes } from './workflows/finished-nodes';
import { GraphPlanner } from './workflows/graph-planner';
import { InvocationController } from './workflows/invocation.controller';
import { NodeStarter } from './workflows/node-starter';

@Module({
  controllers: [SchedulerController, DefinitionController, InvocationController],
  providers: [
    provideStore(SCHEDULER_SCHEMA),
    provideDispatcher,
    Chores,
    Leases,
    Runs,
    Requests,
    Submitter,
    Reruns,
    Tracker,
    Watcher,
    Tries,
    RunTask,
    GraphPlanner,
    FinishedNodes,
    NodeStarter,
    Driver,
    Control,
    EagleMl,
    NotifyTask,
    Retention,
    ...TRIGGER_PROVIDERS,
  ],
})
export class SchedulerModule {}
