// An ordinary gRPC service that knows nothing of rowcall. Run it with `node server.js [PORT]`.
const path = require('node:path');
const { promisify } = require('node:util');
const grpc = require('@grpc/grpc-js');
const { loadSync } = require('@grpc/proto-loader');
const { ReflectionService } = require('@grpc/reflection');

const definition = loadSync(path.join(__dirname, 'scorer.proto'), { keepCase: true, longs: Number, defaults: true });

const FOUNDING_CUSTOMERS_UNTIL = Date.parse('2020-01-01T00:00:00Z') / 1000;

function score({ request }, respond) {
  const fault = faultOf(request);
  if (fault) respond({ code: grpc.status.INVALID_ARGUMENT, details: fault });
  else respond(null, rate(request));
}

function scoreMany({ request: { tenant, items } }, respond) {
  const fault = tenant ? items.map(faultOf).find(Boolean) : 'tenant is required';
  if (fault) respond({ code: grpc.status.INVALID_ARGUMENT, details: fault });
  else respond(null, { results: items.map(rate) });
}

function faultOf({ amount }) {
  return amount < 0 ? `amount must not be negative, but is ${amount}` : undefined;
}

function rate({ amount, member, joined }) {
  const founding = joined && joined.seconds < FOUNDING_CUSTOMERS_UNTIL;
  const points = Math.min(70, Math.floor(amount / 100)) + (member ? 20 : 0) + (founding ? 10 : 0);
  return { score: points, tier: tierOf(points) };
}

function tierOf(points) {
  if (points >= 70) return 'gold';
  return points >= 40 ? 'silver' : 'bronze';
}

/** Listens on 127.0.0.1. Port 0 picks a free one. */
async function start(port = 0) {
  const server = new grpc.Server();
  server.addService(definition['shop.v1.Scorer'], { score, scoreMany });
  // With reflection, a job needs only the address and the method's name.
  new ReflectionService(definition).addToServer(server);

  const bind = promisify(server.bindAsync.bind(server));
  return {
    port: await bind(`127.0.0.1:${port}`, grpc.ServerCredentials.createInsecure()),
    stop: promisify(server.tryShutdown.bind(server)),
  };
}

module.exports = { start };

if (require.main === module) {
  start(Number(process.argv[2] ?? 50051)).then(
    ({ port }) => console.log(`shop.v1.Scorer is listening on 127.0.0.1:${port}`),
    (error) => {
      console.error(error.message);
      process.exitCode = 1;
    },
  );
}
