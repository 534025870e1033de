import { startRowcall } from 'rowcall/testing';
import { Status } from '#sdk';
import { collect } from '../../support/collect';
import { customers, startTarget } from '../../support/target';

test('a credential written in a job is masked wherever the run shows it, also when the service echoes it', async () => {
  await using rowcall = await startRowcall();
  using target = await startTarget();
  target.before = ({ headers }) => {
    throw { code: Status.INVALID_ARGUMENT, details: JSON.stringify(headers) };
  };
  const metadata = { authorization: 'Bearer LEAK-1', 'x-auth': 'LEAK-2', 'x-other': 'is {api_token}' };
  const job = {
    input: { text: customers(2) },
    grpc: { ...target.grpc, metadata },
    variables: { api_token: { value: 'LEAK-3' } },
  };
  const { id } = await rowcall.run({ ...job, maxFailures: 2 }, { limit: 1 });

  const shown = JSON.stringify([await rowcall.scheduler.getRun({ id }), await collect(rowcall.handle(id).rejects())]);
  expect(target.calls[0].headers['x-other']).toBe('is LEAK-3');
  expect(shown).toContain('is ***');
  expect(shown).not.toContain('LEAK');
});
