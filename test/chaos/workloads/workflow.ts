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
    isWorkflow: true,
    start: (client, dataset) => client.start(definition({ dataset })),
    verify(run) {
      // The command prints counts as strings.
      const [read, score, count] = run.nodes.map(({ rows }) =>
        Object.fromEntries(Object.entries(rows).map(([key, value]) => [key, Number(value)])),
      );
      workload.verify({ ...run, rows: score });
      expect([read.succeeded, count.succeeded]).toEqual([score.total, score.succeeded]);
    },
  };
}
