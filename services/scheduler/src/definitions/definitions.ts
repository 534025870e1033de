import { Injectable } from '@nestjs/common';
import type { Definition } from '#contracts/definition';
import type { Workflow } from '#contracts/workflow';
import { InvalidError, NotFoundError } from '#platform/errors';
import { Peers } from '#platform/grpc/peers';
import { Metrics } from '#platform/metrics';
import { Store } from '#platform/store/store';
import { forgetTriggers, replaceTriggers } from '../triggers/replace-triggers';
import { checkTriggers, folderWarnings } from './check-triggers';
import { contentsOf, type Contents } from './contents';
import { pageOf, type Page, type PageRequest } from '../paging';
import { DefinitionRecord } from '../definition-record';
import { validateJobs } from './validate-jobs';

/** A slash would make a trigger's name ambiguous. */
const NAME = /^[^/\p{Cc}]{1,200}$/u;

/** The table of definitions. */
@Injectable()
export class Definitions {
  constructor(
    private readonly store: Store,
    private readonly peers: Peers,
    metrics: Metrics,
  ) {
    metrics.lastSuccess.readFrom(async () => {
      const all = await store.read((db) => db.find(DefinitionRecord, { select: { name: true, lastSuccessAt: true } }));
      // 0 for one that never has, so that an alert on its age fires.
      return all.map(({ name, lastSuccessAt }) => [name, (lastSuccessAt ?? 0) / 1000]);
    });
  }

  /** Checks a definition and stores it with its triggers, in place of any of the same name. */
  async apply(definition: Definition): Promise<{ name: string; warnings: string[] }> {
    const contents = contentsOf(definition);
    const { name } = contents;
    if (!NAME.test(name)) throw new InvalidError('A definition needs a name of up to 200 characters, with no slash.');
    const triggers = await checkTriggers(contents, this.peers.folders, this.store.now());
    await validateJobs(contents, triggers, this.peers.executor, this.store.now());
    const warnings = await folderWarnings(triggers, this.peers.folders);
    await this.store.write(async (db) => {
      await db.upsert(DefinitionRecord, { name, definition }, ['name']);
      await replaceTriggers(db, name, triggers, this.store.now());
    });
    return { name, warnings };
  }

  async get(name: string): Promise<Contents> {
    const record = await this.find(name);
    if (!record) throw new NotFoundError(`There is no definition "${name}".`);
    return contentsOf(record.definition);
  }

  /** For a job that invokes it. */
  async workflow(name: string): Promise<Workflow> {
    const workflow = (await this.find(name))?.definition.workflow;
    if (!workflow)
      throw new NotFoundError(`workflow.name: no workflow "${name}" is stored. Store it with "rowcall apply".`);
    return workflow;
  }

  async find(name: string): Promise<DefinitionRecord | null> {
    return NAME.test(name) ? this.store.read((db) => db.findOneBy(DefinitionRecord, { name })) : null;
  }

  page(request: PageRequest): Promise<Page<DefinitionRecord>> {
    return this.store.read((db) =>
      pageOf(db.createQueryBuilder(DefinitionRecord, 'stored'), { name: 'string' }, 'ASC', request),
    );
  }

  async delete(name: string): Promise<void> {
    await this.get(name);
    await this.store.write(async (db) => {
      await db.delete(DefinitionRecord, { name });
      await forgetTriggers(db, name);
    });
  }
}
