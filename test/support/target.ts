import { Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const TARGET_PROTO = join(__dirname, 'target.proto');
const METHOD = 'test.v1.Target/Score';

export function scoreOf({ id, amount }) {
  return { score: amount * 2, tier: Number(id) % 3 === 0 ? 'gold' : 'plain', flagged: Number(id) % 2 === 0 };
}

/** A CSV file of rows with ids from 1, so that row `id` is at line `id + 1`. */
export function customers(count) {
  const rows = Array.from({ length: count }, (_, i) => `${i + 1},"Shop ${i + 1}, Ltd",${i % 50}\n`);
  return `id,name,amount\n${rows.join('')}`;
}

/** What a complete run over `customers(count)` writes by default. */
export function scoredCustomers(count) {
  const rows = Array.from({ length: count }, (_, i) => {
    const { score, tier, flagged } = scoreOf({ id: i + 1, amount: i % 50 });
    return `${i + 1},"Shop ${i + 1}, Ltd",${i % 50},${score},${tier},${flagged}\n`;
  });
  return `id,name,amount,score,tier,flagged\n${rows.join('')}`;
}

/**
 * A real gRPC service that logs its calls. `before(call)` runs ahead of each reply, and can be replaced at any time:
 * it may wait, or throw `{ code, details }` to refuse. A call has the `ids` of its rows, and the first as `id`.
 * `batched` is the method for batches, whose results pass through `tamper`.
 */
export async function startTarget({ before = () => undefined, port = 0, reflection = true, credentials } = {}) {
  const definition = loadSync(TARGET_PROTO, { keepCase: true, longs: String, defaults: true });
  const server = new Server();
  const target = { before, tamper: (results) => results, calls: [], inFlight: 0, mostInFlight: 0 };

  async function answer({ request, metadata }, rows) {
    const headers = metadata.getMap();
    const ids = rows.map(({ id }) => Number(id));
    const call = { id: ids[0], ids, key: headers['idempotency-key'], request, headers, at: performance.now() };
    target.calls.push(call);
    target.mostInFlight = Math.max(target.mostInFlight, ++target.inFlight);
    try {
      await target.before(call);
      return rows.map(scoreOf);
    } finally {
      target.inFlight--;
    }
  }

  server.addService(definition['test.v1.Target'], {
    Score: (call, respond) => void answer(call, [call.request]).then(([reply]) => respond(null, reply), respond),
    ScoreBatch: (call, respond) =>
      void answer(call, call.request.items).then(
        (results) => respond(null, { results: target.tamper(results) }),
        respond,
      ),
  });
  if (reflection) new ReflectionService(definition).addToServer(server);
  const bound = await promisify(server.bindAsync.bind(server))(
    `127.0.0.1:${port}`,
    credentials ?? ServerCredentials.createInsecure(),
  );
  const address = `127.0.0.1:${bound}`;
  const stop = () => server.forceShutdown();
  const methods = { grpc: { address, method: METHOD }, batched: { address, method: `${METHOD}Batch` } };
  return Object.assign(target, { port: bound, ...methods, stop, [Symbol.dispose]: stop });
}
