import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../support/workspace';

/**
 * Packs a folder of the checkout and unpacks it into the project. Its declared dependencies, and no others, are linked
 * from the checkout, because installing them would compile better-sqlite3 again. Returns the paths in the tarball.
 */
export function install(project, folder) {
  const pack = ['pack', '--json', '--ignore-scripts', '--pack-destination', project.folder];
  const printed = execFileSync('npm', pack, { cwd: join(ROOT, folder), encoding: 'utf8' });
  // Before version 11, npm runs `prepare` all the same, and its output comes first.
  const [{ name, filename, files }] = JSON.parse(printed.slice(printed.search(/^\[/m)));

  const home = project.path(join('node_modules', name));
  mkdirSync(home, { recursive: true });
  execFileSync('tar', ['-xzf', project.path(filename), '-C', home, '--strip-components=1']);
  const { dependencies } = JSON.parse(readFileSync(join(home, 'package.json'), 'utf8'));
  link(home, Object.keys(dependencies));
  return files.map(({ path }) => path);
}

/** Lets code in the folder load these packages of the checkout. */
export function link(folder, packages) {
  for (const name of packages) {
    const path = join(folder, 'node_modules', name);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(realpathSync(join(ROOT, 'node_modules', name)), path);
  }
}
