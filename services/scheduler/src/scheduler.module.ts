import { Module } from '@nestjs/common';
import { Chores } from '#platform/chores';
import { provideDispatcher } from '#platform/dispatch/provide-dispatcher';
import { Leases } from '#platform/leases';
import { provideStore } from '#platform/store/open-store';
import { DefinitionController } from './definition.controller';
import { Control } from './control/control';
import { Definitions } from './definitions/definitions';
import { FiringTask } from './firings/firing-task';
import { Firings } from './firings/firings';
import { FolderScanner } from './firings/folder-scanner';
import { Intake } from './firings/intake';
import { LoadedBatches } from './firings/loaded-batches';
import { TriggerLoop } from './firings/trigger-loop';
import { Triggers } from './firings/triggers';
import { WatchedFiles } from './firings/watched-files';
import { NotifyTask } from './tries/notify-task';
import { Retention } from './retention/retention';
import { Requests } from './tries/requests';
import { Reruns } from './tries/reruns';
import { RunTask } from './tries/run-task';
import { Runs } from './runs/runs';
import { Submitter } from './tries/submitter';
import { Tracker } from './tries/tracker';
import { Tries } from './tries/tries';
import { Watcher } from './tries/watcher';
import { SchedulerController } from './scheduler.controller';
import { SCHEDULER_SCHEMA } from './schema';
import { Driver } from './tries/driver';
import { FinishedNodes } from './workflows/finished-nodes';
import { GraphPlanner } from './workflows/graph-planner';
import { InvocationController } from './tries/invocation.controller';
import { NodeStarter } from './tries/node-starter';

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
    NotifyTask,
    Retention,
    Definitions,
    Triggers,
    Firings,
    WatchedFiles,
    Intake,
    LoadedBatches,
    FolderScanner,
    FiringTask,
    TriggerLoop,
  ],
})
export class SchedulerModule {}
