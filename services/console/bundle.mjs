// Bundles the browser's code. Its types are checked by `npm run typecheck`.
import { build } from 'esbuild';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';

const outdir = join(import.meta.dirname, '../../dist/services/console/web');

await rm(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: join(import.meta.dirname, 'web'),
  entryPoints: ['main.tsx', 'index.html', 'icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  minify: true,
  target: ['chrome120', 'firefox120', 'safari17'],
  legalComments: 'linked',
  logLevel: 'warning',
});
