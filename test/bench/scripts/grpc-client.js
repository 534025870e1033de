const { credentials, loadPackageDefinition } = require('@grpc/grpc-js');
const { loadSync } = require('@grpc/proto-loader');
const { promisify } = require('node:util');

module.exports = function connect(address) {
  const { Target } = loadPackageDefinition(loadSync(require.resolve('../../support/target.proto'))).test.v1;
  const client = new Target(address, credentials.createInsecure());
  return { score: promisify(client.score.bind(client)), close: () => client.close() };
};
