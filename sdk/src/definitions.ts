import { randomUUID } from 'node:crypto';
import type { Connection } from './connection';
import type {
  Definition,
  DefinitionServiceClient,
  Firing,
  Firing_State,
  TriggerStatus,
  WatchedFile,
  WatchedFile_State,
} from './generated/rowcall/v1/definition';
import { toJob, toWorkflow, type JobSpec, type WorkflowSpec } from './job-spec';
import { checkOptions } from './options';

/**
 * Stored jobs and workflows, and their triggers. A `trigger` is a name such as `nightly/0`, or a definition's name for all of its
 * triggers. Every method throws BatchProcessorError with NOT_FOUND for a name that is unknown.
 */
export class Definitions {
  constructor(/** @internal */ private readonly connection: Connection) {}

  /** The generated client, for whatever this class does not wrap. */
  get service(): DefinitionServiceClient {
    return this.connection.definitions;
  }

  /**
   * Stores a job or a workflow under its name, in place of any earlier one. Its paths are the server's.
   * @throws BatchProcessorError if a trigger is invalid, or would overwrite or pick up the job's output.
   */
  async apply(spec: JobSpec | WorkflowSpec): Promise<TriggerStatus[]> {
    const definition = 'nodes' in spec ? { workflow: toWorkflow(spec) } : { job: toJob(spec) };
    return (await this.connection.call(() => this.service.applyDefinition({ definition }))).triggers;
  }

  /** With its credentials masked. */
  async get(name: string): Promise<Definition> {
    return (await this.connection.call(() => this.service.getDefinition({ name }))).definition!;
  }

  /** By name. */
  async *list(): AsyncGenerator<Definition> {
    for await (const page of this.connection.pages((pageToken) => this.service.listDefinitions({ pageToken }))) {
      yield* page.definitions;
    }
  }

  /** Also forgets which files its triggers took. */
  async delete(name: string): Promise<void> {
    await this.service.deleteDefinition({ name });
  }

  async triggers(trigger?: string): Promise<TriggerStatus[]> {
    return (await this.connection.call(() => this.service.listTriggers({ trigger }))).triggers;
  }

  /** Newest first. */
  async *firings(filter: { trigger?: string; state?: Firing_State; pageSize?: number } = {}): AsyncGenerator<Firing> {
    checkOptions(filter, ['trigger', 'state', 'pageSize']);
    for await (const page of this.connection.pages((pageToken) => this.service.listFirings({ ...filter, pageToken }))) {
      yield* page.firings;
    }
  }

  /** The files in watched folders, by path. */
  async *files(
    filter: { trigger?: string; states?: WatchedFile_State[]; pageSize?: number } = {},
  ): AsyncGenerator<WatchedFile> {
    checkOptions(filter, ['trigger', 'states', 'pageSize']);
    for await (const page of this.connection.pages((pageToken) =>
      this.service.listWatchedFiles({ ...filter, pageToken }),
    )) {
      yield* page.files;
    }
  }

  async setEnabled(trigger: string, enabled: boolean): Promise<TriggerStatus[]> {
    return (await this.connection.call(() => this.service.setTriggerEnabled({ trigger, enabled }))).triggers;
  }

  /** Returns at once, with a firing for each schedule. A folder makes its firings once it has been read. */
  async fire(trigger: string): Promise<Firing[]> {
    const request = { trigger, requestId: randomUUID() };
    return (await this.connection.call(() => this.service.fireTrigger(request))).firings;
  }

  /**
   * Has a watched file taken again from its top, even if it is held. It is not sent again after an outage, since
   * that could take the file twice.
   * @throws BatchProcessorError with FAILED_PRECONDITION while rows of it are being processed.
   */
  async reload(file: string, trigger?: string): Promise<WatchedFile> {
    return (await this.service.reloadFile({ file, trigger })).file!;
  }
}
