const { credentials, loadPackageDefinition } = require('@grpc/grpc-js');
const { loadSync } = require('@grpc/proto-loader');
const { promisify } = require('node:util');
const eachRow = require('./each-row');

const [address, inFlight] = process.argv.slice(2);
const { Target } = loadPackageDefinition(loadSync(require.resolve('../../support/target.proto'))).test.v1;
const client = new Target(address, credentials.createInsecure());

void eachRow(Number(inFlight), promisify(client.score.bind(client))).then(() => client.close());
