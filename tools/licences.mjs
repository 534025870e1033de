import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Writes LICENSES.txt beside a bundle, for the packages in esbuild's metafile. Its paths start from `root`. */
export async function writeLicences(metafile, root, outdir) {
  const paths = Object.keys(metafile.inputs);
  const packages = new Set(paths.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const licences = await Promise.all([...packages].sort().map((folder) => licenceOf(join(root, folder))));
  await writeFile(join(outdir, 'LICENSES.txt'), licences.join('\n\n'));
}

async function licenceOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const files = (await readdir(folder)).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  return [`== ${name} ${version} (${license})`, ...texts].join('\n\n');
}
