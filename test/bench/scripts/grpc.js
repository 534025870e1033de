const { callEach, readRows, writeResults } = require('./each-row');
const connect = require('./grpc-client');

const [address, inFlight] = process.argv.slice(2);
const { score, close } = connect(address);

void callEach(readRows(), Number(inFlight), score).then(writeResults).then(close);
