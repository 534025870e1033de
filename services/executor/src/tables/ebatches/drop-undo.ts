import type { DropUndoRequest, DropUndoResponse } from '#contracts/load';
import { InvalidError, NotFoundError } from '#platform/errors';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';

/** Deletes the old values that ebatches have kept. @throws NotFoundError if it names one that does not exist. */
export async function dropUndo(
  address: DatabaseAddress,
  { ebatch: wanted, loadedBefore }: Omit<DropUndoRequest, 'database'>,
  signal: AbortSignal,
): Promise<DropUndoResponse> {
  if (Boolean(wanted) === Boolean(loadedBefore)) throw new InvalidError("Give either a batch's number or an age.");
  await using db = await connect(address, 'write', signal);
  const { ledger } = db;
  await db.begin();
  if (wanted && (await ledger.ebatches({ ebatch: wanted })).length === 0) {
    throw new NotFoundError(`There is no batch ${wanted} in this database.`);
  }
  const dropped: DropUndoResponse = { ebatches: [], rows: 0 };
  for (const { ebatch, rows } of (await ledger.exists('undo')) ? await ledger.undo.ebatches() : []) {
    if (wanted && ebatch !== wanted) continue;
    // The lock waits for a load into the ebatch or a rollback of it.
    await ledger.rowsOf(ebatch, { lock: true });
    const [record] = await ledger.ebatches({ ebatch });
    if (loadedBefore && record && record.lastLoadDate! >= loadedBefore) continue;
    await ledger.undo.drop(ebatch);
    dropped.ebatches.push(ebatch);
    dropped.rows += rows;
  }
  await db.commit();
  return dropped;
}
