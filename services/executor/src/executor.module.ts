import { Module } from '@nestjs/common';
import { Chores } from '#platform/chores';
import { provideDispatcher } from '#platform/dispatch/provide-dispatcher';
import { Leases } from '#platform/leases';
import { provideStore } from '#platform/store/open-store';
import { Claims } from './checkpoints/claims';
import { PartitionTask } from './partitions/partition-task';
import { Corrections } from './corrections/corrections';
import { Collector } from './datasets/collector';
import { DatasetController } from './dataset.controller';
import { DatasetReader } from './datasets/dataset-reader';
import { Datasets } from './datasets/datasets';
import { OutputReader } from './datasets/output-reader';
import { Snapshots } from './datasets/snapshots';
import { Views } from './datasets/views';
import { DeliveredFileController } from './delivery/delivered-file.controller';
import { DeliveryTask } from './delivery/delivery-task';
import { DiscoveryController } from './discovery/discovery.controller';
import { FileDelivery } from './delivery/file-delivery';
import { FileGuard } from './delivery/file-guard';
import { Withdrawals } from './delivery/withdrawals';
import { TableDelivery } from './delivery/table-delivery';
import { ExecutionFeed } from './executions/execution-feed';
import { Executions } from './executions/executions';
import { Lifecycle } from './executions/lifecycle';
import { InputRestorer } from './realigning/input-restorer';
import { Realigner } from './realigning/realigner';
import { Releaser } from './releaser';
import { ExecutorController } from './executor.controller';
import { JobFiles } from './files/job-files';
import { ServerFiles } from './files/server-files';
import { CarryOver } from './history/carry-over';
import { PackageController } from './packages/package.controller';
import { Binder } from './planning/binder';
import { LoadPlanner } from './planning/load-planner';
import { PlanAssembler } from './planning/plan-assembler';
import { Planner } from './planning/planner';
import { Restarts } from './planning/restarts';
import { Validator } from './planning/validator';
import { ProgressController } from './progress/progress.controller';
import { EXECUTOR_SCHEMA } from './schema';
import { CallWork } from './kinds/call/call-work';
import { Kinds } from './kinds/kinds';
import { ScriptWork } from './kinds/script/script-work';
import { Segments } from './datasets/routes/segments';
import { RouteViews } from './datasets/routes/route-views';
import { ScriptFindings } from './kinds/script/script-findings';
import { ScriptController } from './discovery/script.controller';
import { LoadController } from './tables/load.controller';
import { FolderController } from './watching/folder.controller';
import { Increments } from './watching/increments';

@Module({
  controllers: [
    ExecutorController,
    DatasetController,
    DeliveredFileController,
    FolderController,
    PackageController,
    LoadController,
    ScriptController,
    ProgressController,
    DiscoveryController,
  ],
  providers: [
    provideStore(EXECUTOR_SCHEMA),
    provideDispatcher,
    Chores,
    Leases,
    ServerFiles,
    JobFiles,
    Datasets,
    DatasetReader,
    OutputReader,
    Snapshots,
    Views,
    Collector,
    Increments,
    Planner,
    Restarts,
    LoadPlanner,
    PlanAssembler,
    Validator,
    Binder,
    Realigner,
    InputRestorer,
    Corrections,
    Kinds,
    CallWork,
    ScriptWork,
    CarryOver,
    Executions,
    ExecutionFeed,
    Lifecycle,
    Releaser,
    Claims,
    PartitionTask,
    DeliveryTask,
    FileDelivery,
    FileGuard,
    TableDelivery,
    Withdrawals,
    Segments,
    RouteViews,
    ScriptFindings,
  ],
})
export class ExecutorModule {}
