import { prepare as prepareJob } from './grpc-calls';

/** The same calls as the middle node of a workflow, with a node before it and one after. */
export async function prepare(folder, trial) {
  const workload = await prepareJob(folder, trial);
  const definition = (input) => ({
    name: trial.name,
    nodes: [
      { name: 'read', job: { input } },
      { name: 'score', from: ['read'], job: workload.definition(undefined) },
      { name: 'count', from: ['score'], job: {} },
    ],
  });
  return {
    ...workload,
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    verify(run) {
      const [read, score, count] = run.nodes;
      workload.verify({ ...run, rows: score.rows });
      expect([read.rows.succeeded, count.rows.succeeded]).toEqual([score.rows.total, score.rows.succeeded]);
    },
  };
}
