import { customers } from '../../support/target';
import { scoring } from '../scoring';

const method =
  (name) =>
  ({ job }) => ({ grpc: { ...job.grpc, method: `test.v1.Target/${name}` } });

test.concurrent.each([
  { what: 'a missing file', change: () => ({ input: { file: 'gone.csv' } }), says: /gone\.csv: no such file/ },
  { what: 'an unclosed quote', input: 'id,name\n1,Ann\n2,"Bo\n3,Cy\n', says: /in\.csv.*\b3\b.*quote/ },
  { what: 'an unknown job key', change: () => ({ concurency: 4 }), says: /job\.json.*\b12\b.*concurency.*concurrency/ },
  { what: 'an unknown method', change: method('Rate'), says: /Rate[^]*Score/ },
  { what: 'a method that takes a stream', change: method('Collect'), says: /Collect.*stream/ },
  {
    what: 'an unknown output field',
    change: () => ({ output: { file: 'out.csv', fields: ['id', 'rating'] } }),
    says: /rating[^]*score, tier, flagged/,
  },
  { what: 'no column that matches a field', input: 'colour,weight\nred,2\n', says: /No column[^]*id, name, amount/i },
  { what: 'an output that is the input', change: () => ({ output: { file: 'in.csv' } }), says: /in\.csv.*the input/ },
  {
    what: 'an output that cannot be written',
    change: () => ({ output: { file: 'in.csv/out.csv' } }),
    says: /Cannot write in\.csv\/out\.csv/,
  },
  { what: 'an unknown flag', flags: ['--concurency', '4'], says: /--concurency[^]*--concurrency/ },
  { what: '--detach with no server', flags: ['--detach'], says: /--detach needs --server/ },
])('$what exits with 2 before any call', async ({ input = customers(3), change, flags = [], says }) => {
  await using setup = await scoring(0);
  const { work, target, job } = setup;
  work.write('job.json', { ...job, ...change?.(setup) });
  work.write('in.csv', input);
  work.write('out.csv', 'yesterday');

  const { code, stderr } = await work.rowcall('run', 'job.json', flags);

  expect(stderr).toMatch(says);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(2);
  expect(target.calls).toEqual([]);
  expect([work.read('in.csv'), work.read('out.csv')]).toEqual([input, 'yesterday']);
});
