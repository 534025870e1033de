import { cpSync, mkdirSync, watch } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { startProxy } from '../../cluster/proxy';
import { startPostgres } from '../../support/postgres';

// Both stores have `attach(onSign)`, which gives the flags for one process and reports what it does in the store.
// `close(copy)` leaves a copy in that folder of whatever lies outside the workspace.

export async function sqlite(workspace) {
  const folder = workspace.path('store');
  mkdirSync(folder);
  const watchers = [];
  return {
    faults: {},
    async attach(onSign) {
      // A small transaction reaches the log only as it commits, just before the log is synced.
      watchers.push(watch(folder, (_, name) => name === 'executor.db-wal' && onSign('commit')));
      return ['--data', folder];
    },
    cut() {},
    close: () => watchers.forEach((watcher) => watcher.close()),
  };
}

/** A PostgreSQL of its own, which each process reaches through a proxy that reads its statements. */
export async function postgres() {
  const server = await startPostgres();
  const proxies = [];
  return {
    faults: {
      async 'database restart'({ random }) {
        await server.background.stop(random.pick(['fast', 'immediate']));
        // Now and then for longer than a lock or a lease lasts.
        await setTimeout(random.pick([0, 500, 1000, 6000]));
        await server.background.start();
      },
    },
    async attach(onSign) {
      const url = new URL(server.url);
      const proxy = await startProxy(Number(url.port));
      proxies.push(proxy);
      let checkpointing = false;
      proxy.onRequest = (chunk) => {
        if (/UPDATE "rowcall_partitions" SET "claimed" = \S+ "attempt" =/.test(chunk)) onSign('claim');
        else if (/UPDATE "rowcall_executions" SET[^;]*"deliveries" =/.test(chunk)) onSign('claim');
        else if (/UPDATE "rowcall_partitions" SET "checkpoints" =/.test(chunk)) {
          checkpointing = true;
          onSign('commit');
        }
      };
      // The checkpoint is durable, and its owner does not know yet.
      proxy.onReply = (chunk) => {
        if (!checkpointing || !chunk.includes('COMMIT')) return;
        checkpointing = false;
        onSign('commit');
      };
      url.port = String(proxy.port);
      return ['--database', url.href];
    },
    cut: () => proxies.forEach((proxy) => proxy.cut()),
    async close(copy) {
      for (const proxy of proxies) proxy.close();
      // It may be down already.
      await server.background.stop('immediate').catch(() => {});
      if (copy) cpSync(server.folder, copy, { recursive: true });
      server.remove();
    },
  };
}
