// Joins the compiled command and its libraries into one file, which starts in half the time of 1,500 modules.
import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { writeLicences } from '../../tools/licences.mjs';

const root = join(import.meta.dirname, '../..');
const outdir = join(root, 'dist/services/cli/bundle');

/** Native, or seldom needed. */
const LEFT_OUT = [
  '@aws-sdk/client-s3',
  '@jitl/quickjs-wasmfile-release-sync',
  'acorn',
  'acorn-walk',
  'quickjs-emscripten-core',
  'better-sqlite3',
  'bullmq',
  'hyparquet',
  'hyparquet-compressors',
  'hyparquet-writer',
  'nice-grpc-server-reflection',
  'rowcall/package.json',
  'typescript',
  'undici',
];
/** Libraries look for these, and do without. */
const NOT_INSTALLED = [
  '@nestjs/microservices',
  '@nestjs/platform-express',
  '@nestjs/websockets',
  'class-transformer',
  'class-validator',
  'expo-sqlite',
  'file-type',
  'ioredis',
  'pg-native',
];

/** Files find their neighbours, such as a thread's entry point, where the compiler put them. */
const keepDirname = {
  name: 'keep __dirname',
  setup({ onLoad }) {
    onLoad({ filter: /\.js$/ }, async ({ path }) => {
      if (!path.startsWith(join(root, 'dist'))) return undefined;
      const folder = JSON.stringify(`/${relative(outdir, dirname(path))}`);
      return { contents: (await readFile(path, 'utf8')).replaceAll('__dirname', `(__dirname + ${folder})`) };
    });
  },
};

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['dist/services/cli/src/main.js'],
  outdir,
  bundle: true,
  platform: 'node',
  supported: { 'dynamic-import': false },
  external: [...LEFT_OUT, ...NOT_INSTALLED],
  plugins: [keepDirname],
  metafile: true,
  logLevel: 'warning',
});

await writeLicences(metafile, root, outdir);

const cwd = await mkdtemp(join(tmpdir(), 'rowcall-'));
await writeFile(join(cwd, 'job.yaml'), 'input: {text: "id,name\\n1,a"}\noutput: {file: out.csv}');
const command = [join(root, 'dist/services/cli/src/save-code-cache.js'), 'run', 'job.yaml', '--data', 'store'];
execFileSync(process.execPath, command, { cwd, env: {}, stdio: 'pipe', encoding: 'utf8' });
await rm(cwd, { recursive: true });
