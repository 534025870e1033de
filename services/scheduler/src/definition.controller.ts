import type * as contract from '#contracts/definition';
import { DefinitionServiceDefinition } from '#contracts/definition';
import type { Caller } from '#platform/access/authenticator';
import type { Authenticated } from '#platform/access/gate';
import { GrpcService } from '#platform/grpc/grpc-service';
import { withoutLiterals, workflowWithoutLiterals } from '#job/jobs/literals';
import { withoutQuotedValues } from './runs/viewers';
import { FiringTask } from './firings/firing-task';
import { Firings } from './firings/firings';
import type { TriggerRecord } from './triggers/records';
import { Triggers } from './firings/triggers';
import { WatchedFiles } from './firings/watched-files';
import { type Contents, contentsOf } from './definitions/contents';
import { Definitions } from './definitions/definitions';

@GrpcService(DefinitionServiceDefinition)
export class DefinitionController implements contract.DefinitionServiceImplementation<Authenticated> {
  constructor(
    private readonly definitions: Definitions,
    private readonly triggers: Triggers,
    private readonly firings: Firings,
    private readonly files: WatchedFiles,
    private readonly task: FiringTask,
  ) {}

  async applyDefinition({ definition = {} }: contract.ApplyDefinitionRequest) {
    const { name, warnings } = await this.definitions.apply(definition);
    return { name, warnings, ...(await this.listTriggers({ trigger: name })) };
  }

  async getDefinition({ name }: contract.GetDefinitionRequest, { caller }: Authenticated) {
    return { definition: definitionFor(caller, await this.definitions.get(name)) };
  }

  async listDefinitions(request: contract.ListDefinitionsRequest, { caller }: Authenticated) {
    const { items, nextPageToken } = await this.definitions.page(request);
    return { definitions: items.map(({ definition }) => definitionFor(caller, contentsOf(definition))), nextPageToken };
  }

  async deleteDefinition({ name }: contract.DeleteDefinitionRequest) {
    await this.definitions.delete(name);
    return {};
  }

  async listTriggers({ trigger }: contract.ListTriggersRequest) {
    return { triggers: (await this.upToDate(trigger)).map((record) => this.triggers.statusOf(record)) };
  }

  async listFirings(request: contract.ListFiringsRequest, { caller }: Authenticated) {
    const page = await this.firings.page(await this.upToDate(request.trigger), request);
    return { ...page, firings: page.firings.map((firing) => withMessageFor(caller, firing)) };
  }

  async listWatchedFiles(request: contract.ListWatchedFilesRequest, { caller }: Authenticated) {
    const page = await this.files.page(await this.upToDate(request.trigger), request);
    return { ...page, files: page.files.map((file) => withMessageFor(caller, file)) };
  }

  async setTriggerEnabled({ trigger, enabled, expectedTimesSwitched }: contract.SetTriggerEnabledRequest) {
    await this.triggers.setEnabled(await this.triggers.named(trigger), enabled, expectedTimesSwitched);
    return this.listTriggers({ trigger });
  }

  async fireTrigger(request: contract.FireTriggerRequest, { caller }: Authenticated) {
    const firings = await this.triggers.fire(await this.triggers.named(request.trigger), request, caller.name);
    await this.task.wake();
    return { firings };
  }

  async reloadFile(request: contract.ReloadFileRequest) {
    return { file: await this.files.reload(await this.upToDate(request.trigger), request) };
  }

  /** A command can have restarted a firing's run while no server was there to notice. */
  private async upToDate(trigger: string): Promise<TriggerRecord[]> {
    await this.firings.followRestarts();
    return this.triggers.matching(trigger);
  }
}

function definitionFor({ role }: Caller, { masked }: Contents): contract.Definition {
  if (role === 'OPERATOR') return masked;
  const { job, workflow } = masked;
  return { job: job && withoutLiterals(job), workflow: workflow && workflowWithoutLiterals(workflow) };
}

/** A firing's message has no code to tell what it quotes, so a viewer sees none of that. */
function withMessageFor<T extends { message: string }>({ role }: Caller, item: T): T {
  return role === 'OPERATOR' ? item : { ...item, message: withoutQuotedValues(item.message) };
}
