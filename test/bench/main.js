const { readdirSync } = require('node:fs');
const { availableParallelism, cpus, totalmem, type } = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { Bench } = require('./bench');

const SCENARIOS = readdirSync(path.join(__dirname, 'scenarios')).map((file) => path.basename(file, '.js'));
const USAGE = `Usage: node test/bench/main.js [scenario...] [--runs N] [--scale FACTOR] [--database] [--alone]

  --runs N        report the median of N runs (3)
  --scale FACTOR  multiply the sizes, for a quick look (1)
  --database      measure on a throwaway PostgreSQL as well as on the embedded store
  --alone         leave out what rowcall is compared with

Scenarios: ${SCENARIOS.join(', ')}`;

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      runs: { type: 'string', default: '3' },
      scale: { type: 'string', default: '1' },
      database: { type: 'boolean', default: false },
      alone: { type: 'boolean', default: false },
      help: { type: 'boolean', default: false },
    },
  });
  if (values.help) return console.log(USAGE);
  const [runs, scale] = [Number(values.runs), Number(values.scale)];
  const known = positionals.every((name) => SCENARIOS.includes(name));
  if (!known || !Number.isInteger(runs) || runs < 1 || !(scale > 0)) throw new Error(USAGE);

  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, ${memory}, ${type()}, Node ${process.version}.`);
  console.log(`The median of ${runs}${scale === 1 ? '' : `, at ${scale} times the size`}.\n`);
  console.log('| Scenario | What | Time | Rows a second | Peak memory | Result |');
  console.log('| --- | --- | --: | --: | --: | --- |');
  for (const name of positionals.length > 0 ? positionals : SCENARIOS) {
    const bench = new Bench({ name, runs, scale, database: values.database, alone: values.alone });
    const interrupt = () => bench.close().finally(() => process.exit(130));
    process.once('SIGINT', interrupt);
    try {
      await require(`./scenarios/${name}`)(bench);
    } catch (error) {
      console.error(`${name} failed:`, error);
      process.exitCode = 1;
    } finally {
      await bench.close();
      process.off('SIGINT', interrupt);
    }
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
