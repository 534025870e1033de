import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, Workspace } from '../support/workspace';
import { describeWithHistory } from './releases';

describeWithHistory('the check of the contracts against the releases', () => {
  test('passes as they are, and fails once a field has another name', async () => {
    await using work = new Workspace();
    for (const name of ['proto', 'buf.yaml']) cpSync(join(ROOT, name), work.path(name), { recursive: true });
    const check = () => work.spawn(join(ROOT, '.ci/check-contracts'), work.folder).ended;
    expect(await check()).toMatchObject({ code: 0 });

    const file = 'proto/rowcall/v1/job.proto';
    work.write(file, work.read(file).replace(' max_failures =', ' failure_limit ='));

    expect(await check()).toMatchObject({ code: 100, stdout: expect.stringContaining('"max_failures"') });
  });
});
