import type { CallContext } from 'nice-grpc';
import type * as contract from '#contracts/load';
import { LoadServiceDefinition } from '#contracts/load';
import { requireOperator, type Authenticated } from '#platform/access/gate';
import { GrpcService } from '#platform/grpc/grpc-service';
import { sqlitePath } from '#job/jobs/databases';
import { ServerFiles } from '../files/server-files';
import { lockWaits } from '#connectors/databases/lock-waits';
import { dropUndo } from './ebatches/drop-undo';
import { describeLoads } from './ebatches/list-loads';
import { rollBack } from './ebatches/roll-back';
import { connect, type DatabaseAddress } from '#connectors/databases/connect';

@GrpcService(LoadServiceDefinition)
export class LoadController implements contract.LoadServiceImplementation<Pick<Authenticated, 'caller'>> {
  constructor(private readonly files: ServerFiles) {}

  async listBatches({ database, variables, ...filter }: contract.ListBatchesRequest, context: Authenticated) {
    if (mayChooseHost(database)) requireOperator(context.caller);
    await using db = await connect(this.address(database, variables), 'read', context.signal);
    return { batches: await db.ledger.ebatches(filter) };
  }

  async rollback({ database, ...request }: contract.RollbackRequest, { signal }: CallContext) {
    const { loads, ...result } = await rollBack(
      { ...this.address(database), waiter: { ebatch: request.ebatch } },
      request,
      signal,
    );
    return { ...result, loads: await describeLoads(this.files, loads) };
  }

  dropUndo({ database, ...request }: contract.DropUndoRequest, { signal }: CallContext) {
    return dropUndo(this.address(database), request, signal);
  }

  async listLockWaits() {
    return { waits: lockWaits() };
  }

  private address(database: string, variables: Record<string, string> = {}): DatabaseAddress {
    const locate = (path: string): string => this.files.locate(path);
    return { database, where: 'The target', variables: new Map(Object.entries(variables)), locate };
  }
}

/** Whoever chooses the host can have any secret sent there as a password. */
function mayChooseHost(database: string): boolean {
  return database.includes('{') ? !/^\{secret:\w+\}$/.test(database) : !sqlitePath(database);
}
