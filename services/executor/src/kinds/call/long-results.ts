import type { EntityManager } from 'typeorm';
import type { ResultPart } from '#contracts/batch_processor';
import { insertNew } from '#platform/store/by-key';
import { rowNumber, type EncodedRow } from '#rows/block';
import { decodeResult } from '#rows/result';
import type { Claim } from '../../checkpoints/claims';
import { insertBlocks } from '../../datasets/blocks';
import { DatasetRecord } from '../../datasets/records';

/**
 * Stores the results that arrive in parts, each in a dataset of its own. Nothing reads such a dataset unless a finished
 * result names it, so a row's output counts wholly or not at all.
 */
export class LongResults {
  /** By input row, the dataset that its parts go to. */
  private readonly unfinished = new Map<number, string>();

  constructor(private readonly claim: Claim) {}

  /** Returns what stores the parts, which may be run again if its transaction fails. */
  add(parts: ResultPart[], succeeded: EncodedRow[], isLast: boolean): (db: EntityManager) => Promise<void> {
    const { unfinished } = this;
    const abandoned: string[] = [];
    for (const { row, dataset, first } of parts) {
      if (first === 1 && unfinished.has(row)) abandoned.push(unfinished.get(row)!);
      unfinished.set(row, dataset);
    }
    for (const result of unfinished.size > 0 ? succeeded.filter((it) => unfinished.has(rowNumber(it))) : []) {
      const { number, note } = decodeResult(result);
      if (note?.storedIn === unfinished.get(number)) unfinished.delete(number);
    }
    if (isLast) abandoned.push(...unfinished.values());

    return async (db) => {
      for (const part of parts) await this.insert(db, part);
      // The collector deletes them, in slices that hold up no checkpoint.
      for (const id of abandoned) await db.update(DatasetRecord, { id }, { partOf: '', touchedAt: 1 });
    };
  }

  private async insert(db: EntityManager, { dataset: id, first, last, block }: ResultPart): Promise<void> {
    const { id: execution, plan } = this.claim;
    if (first === 1) {
      const output = await db.findOneByOrFail(DatasetRecord, { id: plan.outputDataset });
      await insertNew(db, DatasetRecord, [{ ...output, id, partOf: execution, withdrawn: '' }]);
    }
    await insertBlocks(db, id, [{ first, last, data: block }], plan.binding);
  }
}
