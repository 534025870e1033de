import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../support/workspace';

const CACHE = join(homedir(), '.cache', 'rowcall-releases');
const SQLITE = 'node_modules/better-sqlite3';

export const RELEASES = readFileSync(join(__dirname, 'releases.txt'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => line.split(' '))
  .map(([commit, version]) => ({ commit, version }));

const hasHistory = RELEASES.every(
  ({ commit }) => spawnSync('git', ['cat-file', '-e', commit], { cwd: ROOT }).status === 0,
);

/** A shallow clone or an export of the source does not hold the releases. */
export const describeWithHistory = hasHistory || process.env.CI ? describe : describe.skip;

/** Builds a release from git's history, with the libraries that it had, once on each machine. Returns its command. */
export async function buildRelease({ commit }) {
  const home = join(CACHE, `${commit}-node-abi-${process.versions.modules}`);
  if (!existsSync(home)) {
    await mkdir(CACHE, { recursive: true });
    const draft = await mkdtemp(`${home}-draft-`);
    try {
      await build(commit, draft);
      if (!existsSync(home)) await rename(draft, home);
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }
  return join(home, 'services/cli/bin/rowcall.js');
}

async function build(commit, folder) {
  const run = (program, ...args) => promisify(execFile)(program, args, { cwd: folder });
  await run('git', '-C', ROOT, 'archive', '--output', join(folder, 'source.tar'), commit);
  await run('tar', '-xf', 'source.tar');
  await run('npm', 'ci', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund');

  // Compiling SQLite takes minutes, so the checkout's copy is used if it is the same version.
  const [ours, theirs] = [ROOT, folder].map((root) => require(join(root, SQLITE, 'package.json')).version);
  if (ours === theirs) await cp(join(ROOT, SQLITE, 'build'), join(folder, SQLITE, 'build'), { recursive: true });
  else await run('npm', 'rebuild', 'better-sqlite3');

  await run('npx', 'tsc', '--build', '--noCheck');
  await run('node', 'services/cli/bundle.mjs');
}
