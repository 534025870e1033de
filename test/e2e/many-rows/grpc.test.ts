import { join } from 'node:path';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { compileProto } from '#job/protos/compile';
import { range } from '../../support/range';
import { milliseconds, shareServer } from '../resilience/shared-server';

const PROTO = join(__dirname, 'books.proto');
const server = shareServer();
const service = new Server();
let address, answer, requests;

beforeAll(async () => {
  function unary({ request }, respond) {
    requests.push(request);
    respond(null, answer(request));
  }
  function Stream(call) {
    requests.push(call.request);
    Readable.from(answer(call.request))
      .on('error', (error) => call.emit('error', error))
      .pipe(call);
  }
  service.addService(loadSync(PROTO, { keepCase: true })['books.Books'], {
    List: unary,
    Update: unary,
    UpdateShelf: unary,
    Stream,
  });
  address = `127.0.0.1:${await promisify(service.bindAsync.bind(service))('127.0.0.1:0', ServerCredentials.createInsecure())}`;
});
afterAll(() => service.forceShutdown());

function call(method, text, answering, { grpc, ...job } = {}) {
  [answer, requests] = [answering, []];
  const descriptorSet = compileProto(PROTO, []);
  return server.run(0, {
    input: { text },
    grpc: { address, method: `books.Books/${method}`, descriptorSet, ...grpc },
    ...job,
  });
}

const titles = async (run) => (await server.rows(run)).map(({ id, title }) => `${id}${title}`);

test('each follows next_page_token by itself, and the fields are those of an item', async () => {
  const pages = {
    '': { books: [{ title: 'a' }], next_page_token: 'x' },
    x: { next_page_token: 'y' },
    y: { books: [{ title: 'b' }] },
  };
  const run = await call('List', 'id\n1\n2\n', ({ id, page_token = '' }) => (id === 1 ? pages[page_token] : {}), {
    reply: { each: 'books' },
  });

  expect(run).toMatchObject({ result: 'COMPLETED', rows: { succeeded: 2 } });
  expect(await titles(run)).toEqual(['1a', '1b']);
  expect(Object.keys((await server.rows(run))[0])).toEqual(['id', 'title', 'pages', 'author', 'tags', 'labels']);
});

test.each([
  ['List', { reply: { each: 'next_page_token' } }, 'is not a list in the reply'],
  ['List', { reply: { each: 'books', next: { link: true } } }, 'need http'],
  ['Stream', { reply: { each: 'tags', next: { page: 'id' } } }, 'does not stream'],
  ['Import', {}, 'takes a stream of requests'],
  ['Update', { grpc: { into: 'id' } }, 'is not a message in books.UpdateRequest. Those are: book'],
  ['Update', { grpc: { into: 'book', updateMask: 'book' } }, 'Those are: update_mask'],
])('%s with %j is refused', (method, job, message) =>
  expect(call(method, 'id\n1\n', () => ({}), job)).rejects.toThrow(message),
);

describe('a stream', () => {
  const books = (count) => range(1, count).map((_, at) => ({ title: `-${at}`, tags: ['x'.repeat(200)] }));

  test('that breaks starts again, and gives each message once and in order', async () => {
    async function* stream({ id }) {
      yield* books([0, 3, 4000][id]);
      if (requests.filter((it) => it.id === id).length === 1) throw { code: status.UNAVAILABLE, details: 'Moving' };
    }
    const run = await call('Stream', 'id\n2\n1\n', stream);

    expect(await titles(run)).toEqual([...books(4000).map(({ title }) => `2${title}`), '1-0', '1-1', '1-2']);
    expect(run.report.outputRows).toBe(4003);
  });

  test('gives no row unless it ends well, even with a code that the job accepts', async () => {
    async function* stream({ id }) {
      if (id > 1) yield* books(2000);
      if (id === 3) await new Promise(() => {});
      throw { code: status.NOT_FOUND, details: 'Gone' };
    }
    const run = await call('Stream', 'id\n1\n2\n3\n', stream, {
      accept: ['NOT_FOUND'],
      timeout: milliseconds(1500),
      maxFailures: 2,
    });

    expect((await server.rows(run)).map(({ id }) => id)).toEqual(['1']);
    expect((await server.rejects(run)).map(({ _code }) => _code)).toEqual(['NOT_FOUND', 'DEADLINE_EXCEEDED']);
  });
});

test('columns fill the message of `into`, and the mask lists only what each row has', async () => {
  const text = 'id,Title,pages,author.town,tags[0],labels.Top shelf\n1,Emma,0,,,\n2,,,Bath,old,yes\n3,,,,,\n';
  const run = await call('Update', text, () => ({}), {
    grpc: { into: 'book', updateMask: 'update_mask' },
    maxFailures: 1,
    concurrency: 1,
  });

  expect(requests).toEqual([
    { id: 1, book: { title: 'Emma' }, update_mask: { paths: ['title', 'pages'] } },
    {
      id: 2,
      book: { author: { town: 'Bath' }, tags: ['old'], labels: { 'Top shelf': 'yes' } },
      update_mask: { paths: ['author.town', 'tags', 'labels.`Top shelf`'] },
    },
  ]);
  expect(await server.rejects(run)).toMatchObject([{ id: '3', _error: expect.stringContaining('fills no field') }]);
});

test.each([
  ['shelf', 'name,etag,room\nshelves/1,x,Hall\nPoetry,,Hall\nshelves/3,x,\n', [['room'], ['name', 'room']]],
  ['reader', 'id,name,reader_id\n1,a/b,2\n3,,\n', [['name', 'reader_id']]],
  ['', 'shelf_id,note\n1,Full\n2,\n', [['note']]],
])('the mask for "%s" leaves out what finds the resource', async (into, text, masks) => {
  const grpc = { into, updateMask: 'update_mask' };
  const run = await call('UpdateShelf', text, () => ({}), { grpc, maxFailures: 1 });

  expect(requests.map(({ update_mask }) => update_mask.paths)).toEqual(masks);
  expect(await server.rejects(run)).toMatchObject([{ _error: expect.stringContaining('fills no field') }]);
});
