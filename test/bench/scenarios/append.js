const { appendFileSync, mkdirSync, statSync } = require('node:fs');
const path = require('node:path');
const { setTimeout } = require('node:timers/promises');
const { timed } = require('../figures');
const { writeCustomers } = require('../files');

const TEN_ROWS = '0,Appended,buyer@example.com,1.25,region-0\n'.repeat(10);
const MOMENT = { nanos: 10e6 };

module.exports = async (bench) => {
  for (const store of bench.stores) {
    const { client, stop } = await bench.serve(...(await bench.newStore(store)), '--files', bench.folder);
    const contenders = {};
    for (const rows of [100, bench.scaled(10_000_000)]) {
      const log = await watchedLog(client, bench.folder, `${store}-${rows}`, rows);
      contenders[`${store}, a file of ${Math.round(log.bytes / 1000).toLocaleString('en')} kB`] = () =>
        timed(log.append);
    }
    const [small, large] = await bench.compare(contenders);
    bench.report(small, { result: 'from an append of ten rows to the end of their run' });
    bench.report(large, { result: `${(large.seconds / small.seconds).toFixed(2)} × the small file's time` });
    await stop();
  }
};

/** A watched file whose rows have all been taken. */
async function watchedLog(client, folder, name, rows) {
  const file = path.join(folder, name, 'log.csv');
  mkdirSync(path.dirname(file));
  await writeCustomers(file, rows);
  const output = { database: `${name}.db`, table: 'customers', fields: ['id'] };
  await client.definitions.apply({ name, output, triggers: [{ folder: { path: name, settle: MOMENT } }] });

  let latest;
  async function nextRun() {
    for (; ; await setTimeout(5)) {
      const { value: firing } = await client.definitions.firings({ trigger: name }).next();
      if (firing?.state === 'FAILED') throw new Error(firing.message);
      if (firing?.state === 'COMPLETED' && firing.id !== latest) return void (latest = firing.id);
    }
  }
  await nextRun();
  return { bytes: statSync(file).size, append: () => (appendFileSync(file, TEN_ROWS), nextRun()) };
}
