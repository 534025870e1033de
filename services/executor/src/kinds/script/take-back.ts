import { Between, type EntityManager } from 'typeorm';
import { BlockRecord } from '../../datasets/records';
import type { RowRange } from '../../datasets/row-set';
import type { ExecutionRecord } from '../../executions/records';

/** Deletes and uncounts the results and rejects of whole segments. No block reaches across a segment's border. */
export async function takeBack({ first, last }: RowRange, execution: ExecutionRecord, db: EntityManager) {
  const deleteIn = async (dataset: string): Promise<number> => {
    const where = { dataset, firstRow: Between(first, last) };
    const rows = (await db.sum(BlockRecord, 'rowCount', where)) ?? 0;
    await db.delete(BlockRecord, where);
    return rows;
  };
  execution.succeeded -= await deleteIn(execution.outputDataset);
  execution.rejected -= await deleteIn(execution.rejectsDataset);
}
