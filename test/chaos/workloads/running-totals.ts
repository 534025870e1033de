import { OutputFolder } from '../output-folder';

export const PARTITION_ROWS = 150;
const ROWS = 3 * PARTITION_ROWS;
export const BATCH_ROWS = 30;
const IDS = Array.from({ length: ROWS }, (_, i) => i + 1);

/** Each row of the output shows the state, so a row that was seen twice or never spoils the rest of its batch. */
const SOURCE = `
  export function beginBatch(ctx) { ctx.state.total = 0; }
  export function consume({ id }, ctx) {
    ctx.route({ id, total: (ctx.state.total += id) });
    if (id % ${BATCH_ROWS} === 0) ctx.hintEndBatch();
    if (id === ctx.variables.refused) ctx.reject('refused');
    if (id === ctx.variables.cancelled) ctx.cancelBatch('cancelled');
  }
  export function drain(ctx) { ctx.route({ id: 'all', total: ctx.state.total }); }`;

/** Runs a script that keeps a total for each batch, rejects a row and cancels a batch of which most is committed. */
export async function prepare(folder, trial, source = SOURCE) {
  const random = trial.random.fork('workload');
  const refused = random.between(1, PARTITION_ROWS);
  const cancelled = BATCH_ROWS * random.between(PARTITION_ROWS / BATCH_ROWS + 1, ROWS / BATCH_ROWS);
  const threadBuffer = random.between(4, 8);

  trial.infer('processing', 'commit');
  const files = new OutputFolder(folder, () => trial.reach('delivery'));
  const definition = (input) => ({
    name: trial.name,
    input: { ...input, types: { id: 'INTEGER' } },
    script: { source, threadBuffer, onCancelBatch: { continue: {} } },
    variables: {
      refused: { type: 'INTEGER', value: String(refused) },
      cancelled: { type: 'INTEGER', value: String(cancelled) },
    },
    output: { file: files.output },
    rejects: { file: files.rejects },
    partition: { fixedSize: PARTITION_ROWS },
    maxFailures: 1,
  });

  return {
    input: `id\n${IDS.join('\n')}\n`,
    definition,
    start: (client, dataset) => client.start(definition({ dataset })),
    collect: () => files.collect(),
    verify({ state, message, rows }) {
      expect({ state, message, rows }).toEqual({
        state: 'COMPLETED',
        message: '',
        rows: { total: ROWS, succeeded: ROWS - BATCH_ROWS - 1, rejected: BATCH_ROWS + 1 },
      });
      files.verify(expectedFiles(refused, cancelled));
    },
    [Symbol.dispose]: () => files.close(),
  };
}

function expectedFiles(refused, cancelled) {
  let [output, rejects, total] = ['id,total\n', 'id,_line,_code,_error\n', 0];
  for (const id of IDS) {
    if (id > cancelled - BATCH_ROWS && id <= cancelled) {
      rejects += `${id},${id + 1},BATCH_CANCELLED,cancelled\n`;
      continue;
    }
    total += id;
    if (id === refused) rejects += `${id},${id + 1},REJECTED,refused\n`;
    else output += `${id},${total}\n`;
    if (id % BATCH_ROWS === 0) [output, total] = [`${output}all,${total}\n`, 0];
  }
  return { output, rejects };
}
