const { spawnSync } = require('node:child_process');

/** The work of scripts/enrich.ts, as a verb of Miller's. */
const ENRICH = [
  'put',
  `$cents = int(round($amount * 100));
   $domain = splitax($email, "@")[2];
   $tier = $cents >= 50000 ? "gold" : $cents >= 10000 ? "silver" : "plain"`,
];

/** Miller as a contender, where it and GNU time are installed. It has no sandbox and no checkpoints. */
function miller(bench, verb) {
  if (spawnSync('time', ['-f', '%M', 'mlr', '--version']).status !== 0) return {};
  return { Miller: () => bench.program('mlr', '--csv', ...verb, 'in.csv') };
}

module.exports = { ENRICH, miller };
