export { connect, RowcallClient, type ListOptions, type RunOptions, type StartOptions } from './client';
export type { Batches, BatchFilter } from './batches';
export type { ConnectOptions } from './connection';
export type { Embedding } from './embedding';
export type { Context, Handler, JobContext } from './handler';
export type { Definitions } from './definitions';
export { BatchProcessorError, UnreachableError } from './errors';
export { RunHandle, type RedriveOptions, type WaitOptions } from './run-handle';
export type { Part, Rejected, Row } from './run-results';
export type { CancelOptions, PauseOptions, Selector } from './control';
export type { JobSpec, WorkflowSpec } from './job-spec';
export type { Run } from './run';
export type { InputSource } from './upload';

export { Status } from 'nice-grpc';
export { DatasetServiceDefinition, type Dataset, type Layout } from './generated/rowcall/v1/dataset';
export {
  DefinitionServiceDefinition,
  type Definition,
  type Firing,
  type TriggerStatus,
  type WatchedFile,
} from './generated/rowcall/v1/definition';
export { DiscoveryServiceDefinition } from './generated/rowcall/v1/discovery';
export * from './generated/rowcall/v1/job';
export { LoadServiceDefinition, type Batch, type BatchLoad, type RollbackResponse } from './generated/rowcall/v1/load';
export { ProgressServiceDefinition } from './generated/rowcall/v1/progress';
export { Node, Workflow } from './generated/rowcall/v1/workflow';
export type {
  CallSample,
  LoadReport,
  NodeRun,
  RejectReason,
  Report,
  Result_Code,
  RowCounts,
  Run_State,
  Spending,
  Stop_Cause,
  Wait,
} from './generated/rowcall/v1/run';
export { SchedulerServiceDefinition, type Submission } from './generated/rowcall/v1/scheduler';
export type { CronTrigger, FolderTrigger, Trigger } from './generated/rowcall/v1/trigger';
export { ScriptServiceDefinition, type CheckScriptResponse } from './generated/rowcall/v1/script';
