// Bundles the browser's code. Its types are checked by `npm run typecheck`.
import { build } from 'esbuild';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writeLicences } from '../../tools/licences.mjs';

const source = join(import.meta.dirname, 'web');
const outdir = join(import.meta.dirname, '../../dist/services/console/web');

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: source,
  entryPoints: ['main.tsx', 'index.html', 'icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  minify: true,
  target: ['chrome120', 'firefox120', 'safari17'],
  legalComments: 'none',
  banner: { js: '/*! The licences of the libraries in here are in LICENSES.txt. */' },
  metafile: true,
  logLevel: 'warning',
});
await writeLicences(metafile, source, outdir);
