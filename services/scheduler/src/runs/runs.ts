import { Injectable } from '@nestjs/common';
import { In, IsNull, LessThan, Like, Not, type EntityManager, type FindOptionsWhere } from 'typeorm';
import { Execution } from '#contracts/executor';
import type { ListRunsRequest } from '#contracts/scheduler';
import type { Graph } from '#contracts/workflow';
import { InvalidError, NotFoundError, PreconditionError } from '#platform/errors';
import { isUniqueViolation } from '#platform/library-errors';
import { hasEnded, UNFINISHED } from '#job/jobs/states';
import { storableText } from '#platform/store/schema';
import { Store } from '#platform/store/store';
import { DefinitionRecord } from '../definition-record';
import { queueNotification } from './notification';
import { pageOf, type Page } from '../paging';
import { digest } from './identity';
import { GraphRecord, PrunedRecord, RequestRecord, RunRecord } from './records';
import { transition, type Changes, type Command, type RunEvent } from './transitions';

/** A run's descendants are a workflow's nodes and the workflows that rows invoke, and theirs in turn. */
export type Reach = 'itself' | 'descendants';

/** What to change in a run, decided under its lock. `top` is the run that the change started from, as changed. */
type Edit<Allowed = Changes> = (run: RunRecord, top: RunRecord) => Allowed | undefined;

/** Only an event changes the state. */
type Details = Changes & { state?: never };

interface Claim {
  requestId: string;
  graph?: Graph;
  replaced?: RunRecord | null;
  /** The next try of one of the workflow's nodes, which begins with it. */
  node?: RunRecord;
}

class LostRace extends Error {}

/** The table of runs. A run is locked before its children, always. */
@Injectable()
export class Runs {
  constructor(private readonly store: Store) {}

  /** By its id, or else by a start of it or a run identifier that fits no other run. */
  async get(id: string): Promise<RunRecord> {
    const matches = await this.store.read(async (db) => {
      if (!id) return [];
      const isHex = /^[0-9a-f]+$/.test(id);
      const exact = isHex ? await db.findBy(RunRecord, { id }) : [];
      if (exact.length > 0) return exact;
      // A run that a fresh one has replaced has lost its identity, and a dry run has none.
      const identified = { runIdentifier: storableText(id), parent: '', identity: Not(IsNull()) };
      const where = isHex ? [identified, { id: Like(`${id}%`) }] : identified;
      return db.find(RunRecord, { where, order: { createdAt: 'DESC' }, take: 2 });
    });
    if (matches.length > 1) {
      const examples = matches.map((run) => `${run.id} of ${run.name}`).join(' and ');
      throw new InvalidError(`Several runs fit "${id}", such as ${examples}. Give the id of one.`);
    }
    if (!matches[0]) throw new NotFoundError(`There is no run "${id}".`);
    return matches[0];
  }

  latest(where: FindOptionsWhere<RunRecord>): Promise<RunRecord | null> {
    return this.store.read((db) => db.findOne(RunRecord, { where, order: { createdAt: 'DESC' } }));
  }

  unfinished(where: FindOptionsWhere<RunRecord>): Promise<RunRecord[]> {
    return this.store.read((db) => db.findBy(RunRecord, { ...where, state: In(UNFINISHED) }));
  }

  pruned(identity: string): Promise<PrunedRecord | null> {
    return this.store.read((db) => db.findOneBy(PrunedRecord, { identity }));
  }

  async startedBy(requestId: string): Promise<RunRecord | null> {
    const request =
      requestId && (await this.store.read((db) => db.findOneBy(RequestRecord, { id: digest(requestId) })));
    return request ? this.get(request.run) : null;
  }

  async graphOf(run: string): Promise<Graph> {
    return (await this.store.read((db) => db.findOneByOrFail(GraphRecord, { run }))).graph;
  }

  /** The runs of a workflow's nodes, by node. */
  async nodesOf(parent: string): Promise<Map<string, RunRecord>> {
    return byNode(await this.store.read((db) => db.findBy(RunRecord, { parent })));
  }

  /** The runs that need a task. A paused one does only once it has waited too long or lost its caller. */
  needingAttention(owner: string): Promise<Pick<RunRecord, 'id' | 'tries'>[]> {
    const past = LessThan(Math.floor(this.store.now()));
    const where: FindOptionsWhere<RunRecord>[] = [
      { owner, state: In(UNFINISHED.filter((state) => state !== 'PAUSED')) },
      { owner, state: 'PAUSED', pausedUntil: past },
      { owner, state: 'PAUSED', leaseUntil: past },
    ];
    return this.store.read((db) => db.find(RunRecord, { select: { id: true, tries: true }, where }));
  }

  page(request: ListRunsRequest): Promise<Page<RunRecord>> {
    const { name, state, correlationId, parent, inputName, inputDigest, ignoreCase } = request;
    const filter = {
      dryRun: false,
      ...((parent || !name) && { parent }),
      ...(inputName && { inputName }),
      ...(inputDigest && { inputDigest }),
      ...(state !== 'UNSPECIFIED' && { state }),
    };
    return this.store.read((db) => {
      const query = db.createQueryBuilder(RunRecord, 'run').where(filter);
      for (const [key, value] of Object.entries({ name, correlationId }).filter(([, value]) => value)) {
        if (ignoreCase) query.andWhere(`LOWER(run.${key}) = LOWER(:${key})`, { [key]: storableText(value) });
        else query.andWhere({ [key]: value });
      }
      return pageOf(query, { createdAt: 'number', id: 'string' }, 'DESC', request);
    });
  }

  /** Stores a run's next try. A new run takes its identity from the one it replaces. False if it has lost a race. */
  async claim(run: RunRecord, { requestId, graph, replaced, node }: Claim): Promise<boolean> {
    const { id, identity, tries } = run;
    try {
      await this.store.write(async (db) => {
        const change = async (where: FindOptionsWhere<RunRecord>, changes: Partial<RunRecord>): Promise<void> => {
          if (!(await db.update(RunRecord, where, changes)).affected) throw new LostRace();
        };
        if (run.parentTry > 0 && !(await this.isWanted(db, run))) throw new LostRace();
        if (requestId) await db.insert(RequestRecord, { id: digest(requestId), run: id });
        if (tries > 1) await change({ id, tries: tries - 1 }, run);
        else {
          if (identity && replaced?.identity === identity)
            await change({ identity, id: replaced.id, tries: replaced.tries }, { identity: null });
          await db.insert(RunRecord, run);
        }
        if (node) await change({ id: node.id, tries: node.tries - 1 }, node);
        if (graph) await db.upsert(GraphRecord, { run: id, graph }, ['run']);
        await recordEnd(db, run);
      });
      return true;
    } catch (error) {
      if (error instanceof LostRace || isUniqueViolation(error)) return false;
      throw error;
    }
  }

  /** Applies an event to a run that is still in the same try, and returns the run as it then is. */
  record(run: RunRecord, event: RunEvent): Promise<RunRecord> {
    return this.store.write((db) => this.editTry(db, run, (now) => transition(now, event, this.store.now())));
  }

  /** Like `record`, for a node that is redriven by itself. If that ends it, its workflow gets the event that follows. */
  recordOfNode(
    node: RunRecord,
    event: RunEvent,
    follow: (workflow: RunRecord, nodes: Map<string, RunRecord>) => RunEvent,
  ) {
    const { forUpdate } = this.store;
    return this.store.write(async (db): Promise<RunRecord> => {
      const workflow = await db.findOneOrFail(RunRecord, { where: { id: node.parent }, ...forUpdate });
      const run = await this.editTry(db, node, (now) => transition(now, event, this.store.now()));
      const nodes = byNode(await db.findBy(RunRecord, { parent: workflow.id }));
      const changes = hasEnded(run) && transition(workflow, follow(workflow, nodes), this.store.now());
      if (changes) await db.update(RunRecord, { id: workflow.id }, changes);
      return run;
    });
  }

  /**
   * Applies a command to a run, in whichever try. Returns the runs that it reached, that one first.
   * @throws PreconditionError if it would change anything, although the run is no longer at the expected revision.
   */
  command(id: string, command: Command, reach: Reach, expectedRevision?: number): Promise<RunRecord[]> {
    let isStale = false;
    const edit: Edit = (run, top) => {
      if (run === top) isStale = expectedRevision !== undefined && expectedRevision !== run.revision;
      // The nodes of a workflow that is being stopped may have been left to finish, which they cannot while paused.
      if (command.type === 'pause' && top.state === 'STOPPING') return undefined;
      const changes = transition(run, command, this.store.now());
      if (changes && isStale)
        throw new PreconditionError(
          `Run ${id} has been paused, resumed or started again since you looked, so it was left as it is. ` +
            'Look at the run again.',
        );
      return changes && { ...changes, revision: run.revision + 1 };
    };
    return this.store.write((db) => this.editIn(db, id, edit, reach));
  }

  /** Changes a run that is still in the same try and has not ended, and returns it as it then is. */
  update(run: RunRecord, edit: Edit<Details>): Promise<RunRecord> {
    return this.store.write((db) => this.editTry(db, run, edit));
  }

  /** Changes a run and those below it that have not ended. Returns them all, the run first. */
  updateTree(id: string, edit: Edit<Details>): Promise<RunRecord[]> {
    return this.store.write((db) => this.editIn(db, id, edit, 'descendants'));
  }

  private async editTry(db: EntityManager, { id, tries }: RunRecord, edit: Edit): Promise<RunRecord> {
    return (await this.editIn(db, id, (run) => (run.tries === tries ? edit(run, run) : undefined), 'itself'))[0]!;
  }

  private async editIn(db: EntityManager, id: string, edit: Edit, reach: Reach): Promise<RunRecord[]> {
    const { forUpdate } = this.store;
    const runs = [await db.findOneOrFail(RunRecord, { where: { id }, ...forUpdate })];
    // The loop also visits what it adds.
    for (const run of runs) {
      if (hasEnded(run)) continue;
      const changes = edit(run, runs[0]!);
      if (changes) {
        await db.update(RunRecord, { id: run.id }, changes);
        await recordEnd(db, Object.assign(run, changes));
      }
      if (reach === 'descendants') {
        runs.push(...(await db.find(RunRecord, { where: { parent: run.id, state: In(UNFINISHED) }, ...forUpdate })));
      }
    }
    return runs;
  }

  async confirmPickup({ id }: RunRecord): Promise<void> {
    await this.store.write((db) => db.update(RunRecord, { id, state: 'COMPLETED' }, { pickup: '' }));
  }

  /** Notes that an ended run's rows are about to be freed. */
  async forgetDatasets(run: RunRecord): Promise<RunRecord> {
    const report = { ...run.execution?.report, routes: [] };
    const execution = Execution.create({ ...run.execution, outputDataset: '', rejectsDataset: '', report });
    await this.store.write((db) => db.update(RunRecord, { id: run.id, endedAt: Not(IsNull()) }, { execution }));
    return { ...run, execution };
  }

  /** Under the workflow's lock, so that no node starts after a pause or a cancel has gone through. */
  private async isWanted(db: EntityManager, { parent, parentTry, node }: RunRecord): Promise<boolean> {
    const workflow = await db.findOne(RunRecord, { where: { id: parent }, ...this.store.forUpdate });
    return workflow?.state === 'RUNNING' && workflow.tries === parentTry && !workflow.cancelledNodes.includes(node);
  }
}

function byNode(runs: RunRecord[]): Map<string, RunRecord> {
  return new Map(runs.map((run) => [run.node, run]));
}

/** What follows from the end of a try, in the transaction that ends it. */
async function recordEnd(db: EntityManager, run: RunRecord): Promise<void> {
  if (!hasEnded(run) || run.dryRun) return;
  await queueNotification(db, run);
  if (run.state === 'COMPLETED' && !run.node)
    await db.update(DefinitionRecord, { name: run.name }, { lastSuccessAt: run.endedAt });
}
