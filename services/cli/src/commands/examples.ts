import { Command } from 'commander';
import { existsSync } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InvalidError } from '#platform/errors';
import { say } from '../display/terminal';

/** What the recipes' gRPC service and handler import. */
const PACKAGES = ['@grpc/grpc-js', '@grpc/proto-loader', '@grpc/reflection', 'stripe'];

export function examplesCommand(): Command {
  return new Command('examples')
    .summary("copy the recipes' files to a new folder")
    .description('Copies the jobs, data and practice services that the recipes use to a new folder.')
    .argument('[folder]', 'the folder to make', 'examples')
    .action(copyExamples);
}

async function copyExamples(folder: string): Promise<void> {
  if (existsSync(folder)) throw new InvalidError(`${folder} exists already. Name a new folder for the examples.`);
  const manifest = require.resolve('rowcall/package.json');
  const own = JSON.parse(await readFile(manifest, 'utf8')) as Record<string, Record<string, string>>;
  const versions = { ...own.devDependencies, ...own.dependencies };
  const dependencies = Object.fromEntries(PACKAGES.map((name) => [name, versions[name]]));

  // In a clone, the examples may have stores of runs beside them.
  const filter = (path: string): boolean => basename(path) !== '.rowcall';
  await cp(join(dirname(manifest), 'examples'), folder, { recursive: true, filter });
  await writeFile(join(folder, 'package.json'), `${JSON.stringify({ private: true, dependencies }, null, 2)}\n`);
  say(`Copied the examples to ${folder}. Run "npm install" there, for the packages that they use.`);
}
