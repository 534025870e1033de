import { join } from 'node:path';
import { promisify } from 'node:util';
import { Metadata, Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { compileProto } from '#job/protos/compile';
import { shareServer } from './shared-server';

const PROTO = join(__dirname, 'fixtures/verdicts.proto');
const server = shareServer();
const service = new Server();
let address, replies;

beforeAll(async () => {
  const handle = (call, respond) => {
    call.sendMetadata(Metadata.fromHttp2Headers({ 'x-region': 'eu' }));
    respond(null, replies.shift(), Metadata.fromHttp2Headers({ 'x-trace-bin': 'AP8=' }));
  };
  const definition = loadSync(PROTO, { keepCase: true, includeDirs: [join(__dirname, 'fixtures')] });
  service.addService(definition['verdicts.Verdicts'], { One: handle, Many: handle, Statuses: handle });
  address = `127.0.0.1:${await promisify(service.bindAsync.bind(service))('127.0.0.1:0', ServerCredentials.createInsecure())}`;
});
afterAll(() => service.forceShutdown());

/** Runs so many rows through the method, which gives these answers in turn. */
function call(method, rows, answers, job = {}) {
  replies = [answers].flat();
  const grpc = { address, method: `verdicts.Verdicts/${method}`, descriptorSet: compileProto(PROTO, []) };
  return server.run(rows, { grpc, batch: method === 'One' ? undefined : {}, maxFailures: rows, ...job });
}

/** The error of each row that was rejected, by its id. */
async function errors(...args) {
  const run = await call(...args);
  expect(run.result).toBe('COMPLETED');
  return Object.fromEntries((await server.rejects(run)).map(({ id, _error }) => [id, _error]));
}

const NOT_FOUND = { code: 5, message: 'No such item' };

test('each result is judged alone, and a field that is not set is no failure', async () => {
  const results = [{}, { status: NOT_FOUND }, { error: 1 }, { ok: false }, { status: { message: 'Fine' } }];

  expect(await errors('Many', 5, { results, error: { message: 'OK' } })).toEqual({
    2: 'NOT_FOUND: No such item',
    3: expect.stringContaining('TOO_LATE'),
    4: expect.stringContaining('"ok":false'),
  });
});

test('a result may be a Status itself, and a Status may fail the whole batch', async () => {
  const words = 'NOT_FOUND: No such item';

  expect(await errors('Statuses', 2, { statuses: [NOT_FOUND, {}] })).toEqual({ 1: words });
  expect(await errors('Many', 2, { error: NOT_FOUND })).toEqual({ 1: words, 2: words });
});

test('rejectIf replaces the guess and not the check of a Status', async () => {
  const results = [{ error: 1 }, { status: NOT_FOUND }, { state_name: 'HELD' }];
  const rejectIf = 'status === "OK" && reply.state_name && `${reply.state_name} in ${headers["x-region"]}`';

  expect(await errors('Many', 3, { results }, { reply: { rejectIf } })).toEqual({
    2: 'NOT_FOUND: No such item',
    3: 'HELD in eu',
  });
});

test('retryIf makes the call again', async () => {
  const run = await call('One', 1, [{ error: 1 }, { id: 'A' }], { reply: { retryIf: 'reply.error === "TOO_LATE"' } });

  expect(await server.rows(run)).toMatchObject([{ 'reply.id': 'A' }]);
});

test('metadata, 64-bit indexes and a cost beside the results are read', async () => {
  const results = [{ id: 'B', index: 1 }, { id: 'A' }];
  const output = { fields: ['id', '_headers.x-region as region', '_headers.x-trace-bin as trace'] };
  const run = await call('Many', 2, { results, tokens: 12 }, { output, cost: { of: 'tokens' } });

  expect(await server.rows(run)).toEqual(['A', 'B'].map((id) => ({ id, region: 'eu', trace: 'AP8=' })));
});

test.each([
  [{ reply: { rejectIf: 'reply.stateName' } }, /no field "stateName".*state_name/],
  [{ cost: { of: 'tokns' } }, /cost\.of: the reply has no field "tokns"/],
  [{ output: { fields: ['json(nothing).a'] } }, /there is no field "json\(nothing\)\.a"/],
])('%j is refused by the schema', (job, message) => expect(call('Many', 1, {}, job)).rejects.toThrow(message));
