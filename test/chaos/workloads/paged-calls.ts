import { setTimeout } from 'node:timers/promises';
import { startHttpTarget } from '../../e2e/resilience/http-target';
import { OutputFolder } from '../output-folder';

const ACCOUNTS = 60;
const NOTE = 'n'.repeat(200);

/** Lists invoices page by page. Some lists are empty, some are stored in parts, and some are refused on their last page. */
export async function prepare(folder, trial) {
  const random = trial.random.fork('workload');
  const accounts = Array.from({ length: ACCOUNTS }, (_, at) => ({
    id: at + 1,
    pages: random.between(1, 4),
    size: random.between(1, 10) === 1 ? 700 : random.between(0, 3),
    latency: random.between(10, 40),
    isRefused: at % 13 === 5,
  }));
  const invoices = ({ size }, page) => Array.from({ length: size }, (_, at) => ({ n: page * size + at, note: NOTE }));

  const files = new OutputFolder(folder, () => trial.reach('delivery'));
  const target = await startHttpTarget({
    async answer({ id, url }) {
      const account = accounts[id - 1];
      const page = Number(/cursor=(\d+)/.exec(url)?.[1] ?? 0);
      const isLast = page === account.pages - 1;
      trial.reach('processing');
      await setTimeout(account.latency * (trial.troubled ? 15 : 1));
      if (isLast && account.isRefused) return { status: 400 };
      return { body: { data: invoices(account, page), next_cursor: isLast ? null : page + 1 } };
    },
  });
  const refused = accounts.filter(({ isRefused }) => isRefused);
  const definition = (input) => ({
    name: trial.name,
    input,
    http: target.http,
    reply: { each: 'data', next: { from: 'next_cursor', to: 'cursor' } },
    output: { file: files.output },
    rejects: { file: files.rejects },
    partition: { fixedCount: 2 },
    maxFailures: refused.length,
    concurrency: 2,
  });

  const linesOf = (account) =>
    Array.from({ length: account.isRefused ? 0 : account.pages }, (_, page) => invoices(account, page))
      .flat()
      .map(({ n, note }) => `${account.id},${n},${note}\n`);

  return {
    input: `id\n${accounts.map(({ id }) => `${id}\n`).join('')}`,
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect: () => files.collect(),
    verify({ state, message, rows }) {
      expect({ state, message, rows }).toEqual({
        state: 'COMPLETED',
        message: '',
        rows: { total: ACCOUNTS, succeeded: ACCOUNTS - refused.length, rejected: refused.length },
      });
      const { rejects } = files.collected;
      expect(rejects.match(/^\d+/gm)).toEqual(refused.map(({ id }) => String(id)));
      files.verify({ output: `id,n,note\n${accounts.flatMap(linesOf).join('')}`, rejects });

      const distinct = (of) => new Set(target.calls.map(of)).size;
      const pages = accounts.reduce((sum, account) => sum + account.pages, 0);
      expect([distinct(({ key }) => key), distinct(({ key, url }) => key + url)]).toEqual([pages, pages]);
    },
    [Symbol.dispose]() {
      files.close();
      target[Symbol.dispose]();
    },
  };
}
