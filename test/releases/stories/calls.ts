import { status } from '@grpc/grpc-js';
import { startHttpTarget } from '../../e2e/resilience/http-target';
import { collect } from '../../support/collect';
import { range } from '../../support/range';
import { customers, scoredCustomers, scoreOf, startTarget } from '../../support/target';
import { until } from '../../support/until';

const ROWS = 12;
const FIRST_THROTTLED = 5;

/** Each gives a service that throttles the calls that `throttles` picks, and the part of a job that calls it. */
const PROTOCOLS = {
  async grpc(batched, throttles) {
    const before = ({ id }) => {
      if (throttles(id)) throw { code: status.RESOURCE_EXHAUSTED, details: 'slow down' };
    };
    const target = await startTarget({ before });
    const job = batched ? { grpc: target.batched, batch: { size: 2 } } : { grpc: target.grpc };
    return { target, job, idsOf: ({ ids }) => ids };
  },
  async http(batched, throttles) {
    const rowsOf = ({ body }) => (body ? [JSON.parse(body)].flat() : []);
    const answer = (call) => {
      const rows = rowsOf(call);
      if (throttles(Number(rows[0].id))) return { status: 429 };
      return { body: batched ? rows.map(scoreOf) : scoreOf(rows[0]) };
    };
    const target = await startHttpTarget({ answer });
    const job = { http: { url: `${target.origin}/scores`, method: 'POST' }, ...(batched && { batch: { size: 2 } }) };
    return { target, job, idsOf: (call) => rowsOf(call).map(({ id }) => Number(id)) };
  },
};

const stoppedCalls =
  (protocol, batched) =>
  async ({ work, start, keep }) => {
    const name = `${protocol}-${batched ? 'batches' : 'rows'}`;
    let busy = true;
    const { target, job, idsOf } = await PROTOCOLS[protocol](batched, (id) => busy && id >= FIRST_THROTTLED);
    keep(target);
    work.write(`${name}.csv`, customers(ROWS));
    work.write(`${name}.json`, { name, input: { file: `${name}.csv` }, output: { file: `${name}-out.csv` }, ...job });
    const throttled = () => target.calls.find((call) => idsOf(call).includes(FIRST_THROTTLED));

    const command = start('run', `${name}.json`, '--json');
    await until('a call is throttled', throttled);
    command.child.kill('SIGINT');
    const { json: stopped } = await command.ended;
    expect(stopped).toMatchObject({ result: 'STOPPED', rows: { succeeded: String(FIRST_THROTTLED - 1) } });
    const { key, request, body } = throttled();

    return async ({ rowcall }) => {
      busy = false;
      target.calls.length = 0;

      expect(await rowcall('run', `${name}.json`)).toMatchObject({ code: 0, json: { id: stopped.id, tries: 2 } });

      expect(target.calls.flatMap(idsOf)).toEqual(range(FIRST_THROTTLED, ROWS));
      expect(key).toMatch(/\w{16}/);
      expect(throttled()).toMatchObject({ key, ...(body ? { body } : { request }) });
      expect(work.read(`${name}-out.csv`)).toBe(scoredCustomers(ROWS));
    };
  };

export const stories = {
  async 'a completed run is read, and not run again'({ work, rowcall, keep }) {
    const target = keep(await startTarget());
    work.write('done.csv', customers(ROWS));
    work.write('done.json', { name: 'done', input: { file: 'done.csv' }, grpc: target.grpc });
    const { json: run } = await rowcall('run', 'done.json', '--run-id', 'january');

    return async ({ rowcall, start, client }) => {
      expect(await collect(client.runs())).toContainEqual(expect.objectContaining({ id: run.id, state: 'COMPLETED' }));
      expect((await rowcall('show', run.id)).json).toMatchObject({ id: run.id, rows: run.rows, endedAt: run.endedAt });
      expect((await start('output', run.id).ended).stdout).toBe(scoredCustomers(ROWS));
      const again = await rowcall('run', 'done.json', '--run-id', 'january');
      expect(again.json).toMatchObject({ id: run.id, result: 'ALREADY_COMPLETE' });
      expect(target.calls).toHaveLength(ROWS);
    };
  },

  async 'rejects are read, corrected and redriven'({ work, rowcall, keep }) {
    const before = ({ id }) => {
      if (id === 3 || id === 7) throw { code: status.INVALID_ARGUMENT, details: `Customer ${id} is closed` };
    };
    const target = keep(await startTarget({ before }));
    work.write('closed.csv', customers(ROWS));
    work.write('closed.json', {
      name: 'closed',
      input: { file: 'closed.csv' },
      grpc: target.grpc,
      output: { file: 'closed-out.csv' },
      rejects: { file: 'closed-rejects.csv' },
      maxFailures: 2,
    });
    const { json: run } = await rowcall('run', 'closed.json');
    const keyOf = (id) => target.calls.findLast((call) => call.id === id).key;
    const keys = { unchanged: keyOf(3), corrected: keyOf(7) };

    return async ({ rowcall, start }) => {
      const rejects = work.read('closed-rejects.csv');
      expect(rejects).toContain('3,"Shop 3, Ltd",2,4,INVALID_ARGUMENT,Customer 3 is closed');
      expect((await start('rejects', run.id).ended).stdout).toBe(rejects);
      work.write('corrected.csv', rejects.replace('Shop 7', 'Store 7'));
      target.before = () => {};

      const redriven = await rowcall('redrive', run.id, 'corrected.csv');

      expect(redriven).toMatchObject({ code: 0, json: { rows: { succeeded: String(ROWS) } } });
      expect(target.calls.slice(ROWS).map(({ id }) => id)).toEqual([3, 7]);
      expect(keyOf(3)).toBe(keys.unchanged);
      expect(keyOf(7)).not.toBe(keys.corrected);
      expect(work.read('closed-out.csv')).toBe(scoredCustomers(ROWS).replace('Shop 7', 'Store 7'));
    };
  },

  'a stopped gRPC job goes on with the same keys': stoppedCalls('grpc', false),
  'a stopped gRPC job with batches goes on with the same keys': stoppedCalls('grpc', true),
  'a stopped HTTP job goes on with the same keys': stoppedCalls('http', false),
  'a stopped HTTP job with batches goes on with the same keys': stoppedCalls('http', true),
};
