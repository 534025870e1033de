import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT, Workspace } from '../support/workspace';

/** What the check says about a tree in which each file has these imports. */
async function check(files) {
  const work = new Workspace();
  for (const [path, source] of Object.entries({ 'libs/rows/src/a.ts': '', 'services/cli/src/a.ts': '', ...files }))
    work.write(path, source);
  const tool = join(ROOT, 'tools/imports/main.mjs');
  const { status, stderr } = spawnSync(process.execPath, [tool, work.folder], { encoding: 'utf8' });
  await work.close();
  return { status, stderr };
}

test('imports that go down are allowed', async () => {
  const files = {
    'libs/job/src/a.ts': "import '#rows/a';",
    'services/executor/src/a.ts': "import '#job/a'; import 'typeorm';",
    'services/cli/src/a.ts': "import '../../executor/src/a';",
  };
  expect(await check(files)).toEqual({ status: 0, stderr: '' });
});

test('each rule is held', async () => {
  const { status, stderr } = await check({
    'libs/platform/src/up.ts': "import '#rows/a';",
    'libs/job/src/nest.ts': "import '@nestjs/common';",
    'services/executor/src/over.ts': "require('../../cli/src/a');",
    'services/scheduler/src/one/a.ts': "import '../two/b';",
    'services/scheduler/src/one/c.ts': '',
    'services/scheduler/src/two/b.ts': '',
    'services/scheduler/src/two/d.ts': "import type { C } from '../one/c';",
  });

  expect(status).toBe(1);
  expect(stderr).toContain('up.ts imports libs/rows/src/a.ts');
  expect(stderr).toContain('nest.ts imports @nestjs/common');
  expect(stderr).toContain('over.ts imports services/cli/src/a.ts');
  expect(stderr).toMatch(/cycle, \S+one -> \S+two -> \S+one/);
});
