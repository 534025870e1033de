// The service that is called, in a process of its own. Its one argument is these options, as JSON.
const { http, latency = 0, straggler, mostAtOnce = Infinity, perSecond, replyBytes, log } = JSON.parse(process.argv[2]);

const grpc = require('@grpc/grpc-js');
const { loadSync } = require('@grpc/proto-loader');
const { ReflectionService } = require('@grpc/reflection');
const { createServer } = require('node:http');

const calls = [];
let active = 0;
const bucket = { tokens: 0, filledAt: 0 };

function takeToken(now) {
  bucket.tokens = Math.min(perSecond / 10, bucket.tokens + ((now - bucket.filledAt) * perSecond) / 1000);
  bucket.filledAt = now;
  return bucket.tokens >= 1 && bucket.tokens-- > 0;
}

function scoreOf({ id, amount }) {
  return { score: amount * 2, tier: id % 3 === 0 ? 'gold' : 'plain' };
}

/** Gives `respond` the reply, or nothing if the call is throttled. */
function score(request, respond) {
  const at = performance.now();
  const throttled = active >= mostAtOnce || (perSecond !== undefined && !takeToken(at));
  const call = { id: request.id, at, throttled, ended: at };
  if (log) calls.push(call);
  if (throttled) return respond();

  const reply = scoreOf(request);
  const delay = straggler && request.id % straggler.every === straggler.every / 2 ? straggler.latency : latency;
  if (delay === 0) return respond(reply);
  active++;
  setTimeout(() => {
    active--;
    call.ended = performance.now();
    respond(reply);
  }, delay);
}

function serveGrpc(listening) {
  const definition = loadSync(require.resolve('../support/target.proto'), { longs: Number, defaults: true });
  const server = new grpc.Server();
  server.addService(definition['test.v1.Target'], {
    Score: ({ request }, respond) =>
      score(request, (reply) => respond(reply ? null : { code: grpc.status.RESOURCE_EXHAUSTED }, reply)),
    ScoreBatch: ({ request }, respond) => respond(null, { results: request.items.map(scoreOf) }),
  });
  new ReflectionService(definition).addToServer(server);
  server.bindAsync('127.0.0.1:0', grpc.ServerCredentials.createInsecure(), (_, port) => listening(port));
}

/** A member that lists orders, with prices such as 12.50, whose spelling a double would lose. */
function ordersOf(bytes) {
  const order = (id) =>
    `{"id":${id},"customer":"${id % 5 ? 'Customer' : 'Zoë'} ${id}","price":${((id % 997) + (id % 4) / 4).toFixed(2)},` +
    `"paid":${id % 2 === 0},"tags":["north","retail"],"address":{"street":"${id} High Street","zip":null}}`;
  const orders = [];
  for (let size = 0; size < bytes; size += orders.at(-1).length + 1) orders.push(order(orders.length + 1));
  return `"orders":[${orders}]`;
}

function serveHttp(listening) {
  const orders = replyBytes && ordersOf(replyBytes);
  const textOf = (reply) => (orders ? `${JSON.stringify(reply).slice(0, -1)},${orders}}` : JSON.stringify(reply));
  const server = createServer((request, response) => {
    const respond = (reply) =>
      response.writeHead(reply ? 200 : 429, { 'content-type': 'application/json' }).end(textOf(reply));
    let body = '';
    request.on('data', (chunk) => (body += chunk)).on('end', () => score(JSON.parse(body), respond));
  });
  server.listen(0, '127.0.0.1', () => listening(server.address().port));
}

process.on('message', () => process.send(calls.splice(0)));
process.on('disconnect', () => process.exit());
(http ? serveHttp : serveGrpc)((port) => console.log(`listening on 127.0.0.1:${port}`));
