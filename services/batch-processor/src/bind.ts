import { Layout } from '#contracts/dataset';
import type { BindRequest, BindResponse } from '#contracts/batch_processor';
import { Input, type Job } from '#contracts/job';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { literalCredentials } from '#job/jobs/credentials';
import { emptyTextIsBlank } from '#rows/blanks';
import { decodeRow, splitBlock, type EncodedRow, type Row } from '#rows/block';
import { variableValues } from '#job/templates/template';
import { type Login, loginOf } from './auth/login';
import { bindScript } from './processors/script/bind-script';
import type { Compiler } from './processors/script/compiling/compiler';
import { redactFromNowOn, Secrets } from './secrets/secrets';
import { openTarget } from './calling/open-target';
import { CallError } from './targets/target';
import { Survey } from '#rows/values/survey';

/** Decides, once for a try, everything that its partitions must agree on. */
export async function bind(requests: AsyncIterable<BindRequest>, compiler: Compiler): Promise<BindResponse> {
  const stream = requests[Symbol.asyncIterator]();
  const first = await stream.next();
  const { job, input } = (!first.done && first.value.open) || {};
  if (!job || !input) throw new InvalidError('The first message must be `open`, with a job and an input.');
  const login = loginOf(job, { variables: variableValues(job.variables), secrets: new Secrets() });
  if (job.script) return { binding: await bindScript(compiler, job, input, rowsOf(stream)) };

  redactFromNowOn(literalCredentials(job));
  let descriptorSet;
  try {
    descriptorSet = await schemaOf(job, login);
  } catch (error) {
    if (error instanceof CallError) return { fault: error.message };
    throw error;
  }
  const emptyIsBlank = emptyTextIsBlank(input.layout);
  const target = await openTarget({ job, columns: input.fields, descriptorSet, conventions: {}, emptyIsBlank });
  await target.close();
  const { typedColumns, ...shape } = target.shape;

  const settings = job.input ?? Input.create();
  const survey = new Survey(typedColumns, settings, input.layout ?? Layout.create(), input.name);
  if (typedColumns.length > 0) {
    for await (const rows of blocksOf(stream)) {
      for (const row of survey.newsAmong(rows, input.fields.length)) {
        // The cells of a row with extra values have shifted, and are evidence for no column.
        if (row.cells.length <= input.fields.length) survey.add(row);
      }
    }
  }
  return { binding: { ...shape, descriptorSet, emptyIsBlank, modules: [], conventions: survey.decide() } };
}

async function* blocksOf(stream: AsyncIterator<BindRequest>): AsyncGenerator<EncodedRow[]> {
  for await (const { block = Buffer.of() } of { [Symbol.asyncIterator]: () => stream }) yield splitBlock(block);
}

async function* rowsOf(stream: AsyncIterator<BindRequest>): AsyncGenerator<Row[]> {
  for await (const rows of blocksOf(stream)) yield rows.map(decodeRow);
}

async function schemaOf({ grpc, variables, timeout }: Job, login: Login | undefined): Promise<Buffer> {
  if (!grpc) return Buffer.of();
  if (grpc.descriptorSet) return grpc.descriptorSet;
  const { reflect } = await import('./processors/grpc/reflection.js');
  return Buffer.from(await reflect(grpc, variableValues(variables), millis(timeout), login));
}
