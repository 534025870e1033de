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
};
