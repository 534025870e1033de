import { sqliteWarehouse } from '../../support/warehouse';
import { startHttpTarget } from '../../e2e/resilience/http-target';

export const stories = {
  async 'a redrive flows through a workflow that has completed'({ work, rowcall, keep }) {
    const lookUp = keep(await startHttpTarget({ answer: ({ id }) => (id === 2 ? { status: 422 } : undefined) }));
    const update = keep(await startHttpTarget({ answer: ({ id }) => ({ body: { done: id } }) }));
    work.write('lookups.csv', 'id,note\n1,a\n2,\n3,\n');
    work.write('lookups.json', {
      nodes: [
        { name: 'find', job: { input: { file: 'lookups.csv' }, http: lookUp.http, maxFailures: 1 } },
        { name: 'put', from: ['find'], job: { http: update.http, output: { file: 'flowed.csv' } } },
      ],
    });
    const { id } = (await rowcall('run', 'lookups.json')).json;

    return async ({ rowcall }) => {
      lookUp.answer = () => undefined;
      expect(await rowcall('redrive', id, '--node', 'find')).toMatchObject({ json: { id, result: 'COMPLETED' } });
      expect(work.read('flowed.csv')).toBe('id,note,score,done\n1,a,10,1\n2,,20,2\n3,,30,3\n');
      expect(update.calls.map(({ id }) => id).sort((a, b) => a - b)).toEqual([1, 2, 3]);
    };
  },

  async 'a repaired row is loaded with its blanks as the others were'({ work, rowcall, keep }) {
    const lookUp = keep(await startHttpTarget({ answer: ({ id }) => (id > 1 ? { status: 422 } : undefined) }));
    work.write('blanks.json', {
      nodes: [
        { name: 'find', job: { input: { text: 'id,note\n1,\n2,\n3,\n' }, http: lookUp.http, maxFailures: 2 } },
        { name: 'load', from: ['find'], job: { output: { database: 'blanks.db', table: 't' } } },
      ],
    });
    const { id } = (await rowcall('run', 'blanks.json')).json;

    return async ({ rowcall }) => {
      for (const last of [2, 3]) {
        lookUp.answer = ({ id }) => (id > last ? { status: 422 } : undefined);
        await rowcall('redrive', id, '--node', 'find');
      }
      const loaded = await sqliteWarehouse(work.path('blanks.db')).rows('SELECT id, note FROM t ORDER BY id');
      expect(loaded).toEqual(['1 ', '2 ', '3 ']);
    };
  },
};
