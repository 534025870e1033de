import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import escapeRegExp from 'escape-string-regexp';
import practiceApi from '../../../examples/practice-api/server';
import scorer from '../../../examples/scorer/server';
import { until } from '../../support/until';
import { ROOT, Workspace } from '../../support/workspace';
import { codeBlocks, MANUAL, read } from './pages';

const RECIPES = MANUAL.filter((page) => page.startsWith('docs/recipes/'));
const EXIT_CODES = { FAILED: 1, STOPPED: 3 };
/** A reader repeats these until the server has caught up. */
const LOOKING = /^rowcall (triggers files|batches).*\n$/;

let api, service;

beforeAll(async () => {
  [api, service] = await Promise.all([practiceApi.start(), scorer.start()]);
});
afterAll(() => Promise.all([api.stop(), service.stop()]));

const withOurPorts = (text) =>
  text.replaceAll('localhost:8099', `localhost:${api.port}`).replaceAll('localhost:50051', `localhost:${service.port}`);

/** The files of the example that the page sends its reader to, without what an earlier reader has left there. */
function exampleFiles(page) {
  const [, folder] = /`(examples\/[\w-]+)`/.exec(read(page));
  const paths = execFileSync('git', ['ls-files', folder], { cwd: ROOT, encoding: 'utf8' }).trim().split('\n');
  return new Map(paths.map((path) => [relative(folder, path), read(path)]));
}

/** Matches what a page shows, with any run id and duration, and anything in place of three dots. */
function asPattern(shown) {
  const parts = withOurPorts(shown).split(/\s*\.{3}\s*/);
  const source = parts.map(escapeRegExp).join('[^]*');
  return new RegExp(source.replaceAll(/\b[\da-f]{16}\b/g, '\\w{16}').replaceAll(/ in [\d\\.]+ s:/g, ' in .+?:'));
}

/** Runs each block of commands in one terminal, as far as `export` and the run's id go. */
function terminal(work) {
  let exported = '';
  let run;
  return async (commands) => {
    const script = `. '${__dirname}/stand-ins.sh'\nexec 2>&1\n${exported}${withOurPorts(commands).replace('RUN', run)}`;
    const ended = await work.spawn('bash', '-ec', script).ended;
    exported += commands.match(/^export .*\n/gm)?.join('') ?? '';
    run = /run ([\da-f]{16})/i.exec(ended.stdout)?.[1];
    return ended;
  };
}

test.each(RECIPES)("%s shows its example's own files", (page) => {
  const listings = codeBlocks(page).filter(({ language }) => !['sh', 'text'].includes(language));
  const files = exampleFiles(page);

  expect(listings.map(({ code }) => code)).toContain(files.get('job.yaml'));
  for (const { code } of listings) expect([...files.values()]).toContain(code);
});

test.each(['docs/getting-started.md', ...RECIPES])('%s runs as written, and prints what it shows', async (page) => {
  await using work = new Workspace();
  work.env.CHECKOUT = ROOT;
  symlinkSync(join(ROOT, 'node_modules'), work.path('node_modules'));
  for (const [name, text] of exampleFiles(page)) work.write(name, withOurPorts(text));
  const type = terminal(work);
  const blocks = codeBlocks(page);

  for (const [index, { language, code }] of blocks.entries()) {
    if (language !== 'sh') continue;
    const shown = blocks[index + 1]?.language === 'text' ? blocks[index + 1].code : '';
    const [commands, serveFlags] = code.split(/^rowcall serve /m);

    if (LOOKING.test(commands)) {
      await until(`${commands} shows ${shown}`, async () => asPattern(shown).test((await type(commands)).stdout));
      continue;
    }
    const { stdout, code: exitCode } = await type(commands);
    expect(stdout).toMatch(asPattern(shown));
    expect({ stdout, exitCode }).toEqual({ stdout, exitCode: EXIT_CODES[/^(\w+) in /m.exec(shown)?.[1]] ?? 0 });
    if (serveFlags) await work.serve(serveFlags.trim().split(' '));
  }
});
