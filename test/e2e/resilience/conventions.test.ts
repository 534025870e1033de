import { startRowcall } from 'rowcall/testing';
import { startTarget } from '../../support/target';

test('an edit that changes how a column spells its numbers does not go on unasked', async () => {
  await using rowcall = await startRowcall();
  using target = await startTarget();
  const run = (last, options) =>
    rowcall.run(
      { input: { text: `id;amount\n1;1,500\n2;2,250\n3;${last}\n` }, grpc: target.grpc },
      { runIdentifier: 'a', ...options },
    );
  await run('3,5', { limit: 1 });
  expect(await run('3.5')).toMatchObject({
    result: 'RESTART_FAILED',
    message: expect.stringContaining('decimal mark'),
  });
  expect(await run('4,5')).toMatchObject({ result: 'COMPLETED' });
  expect(target.calls.map(({ request }) => request.amount)).toEqual([1.5, 2.25, 4.5]);
});
