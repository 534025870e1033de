import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Slugger from 'github-slugger';
import { parseJobFile } from '#job/job-file/load-job-file';
import { ROOT } from '../../support/workspace';
import { codeBlocks, MANUAL, read, withoutCodeBlocks } from './pages';

function localLinks(page) {
  return [...withoutCodeBlocks(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

function anchors(page) {
  const slugger = new Slugger();
  return [...withoutCodeBlocks(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => slugger.slug(heading));
}

test('every link leads to a file, and to a heading in it', () => {
  const broken = ['README.md', 'CHANGELOG.md', 'sdk/README.md', ...MANUAL]
    .flatMap(localLinks)
    .filter(({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchors(file).includes(anchor)));

  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  expect(localLinks('README.md').map(({ file }) => file)).toEqual(expect.arrayContaining(MANUAL));
});

test('every YAML example has valid keys and values', () => {
  for (const page of MANUAL) {
    const examples = codeBlocks(page).filter(({ language }) => language === 'yaml');
    for (const { code } of examples) expect(() => parseJobFile(page, code)).not.toThrow();
  }
});

test('the job reference explains every key', () => {
  expect(read('docs/reference/job.md').match(/^\|.*\| +\|$/gm)).toBeNull();
});
