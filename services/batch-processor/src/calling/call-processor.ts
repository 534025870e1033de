import type { BindResponse, ProcessRequest_Open, ProcessResponse } from '#contracts/batch_processor';
import { type Dataset, Layout } from '#contracts/dataset';
import { Input, type Job } from '#contracts/job';
import { literalCredentials } from '#job/jobs/credentials';
import { possibleCredentials } from '#job/jobs/literals';
import { variableValues } from '#job/templates/template';
import { emptyTextIsBlank } from '#rows/blanks';
import type { EncodedRow } from '#rows/block';
import { Survey } from '#rows/values/survey';
import { type Login, loginOf } from '../auth/login';
import { Scope } from '../mapping/scope';
import { checkVariables } from '../mapping/variables';
import { redactFromNowOn, Secrets } from '#job/secrets/secrets';
import type { Protocol } from '../targets/protocol';
import { CallError, type Target, type TargetSpec } from '../targets/target';
import { BoundTarget } from './bound-target';
import { ReplyReader } from './judging/reply-reader';
import { Partition } from './partition';

/** Makes a processor of a protocol, by adding all that calls have in common: attempts, limits and judging. */
export class CallProcessor {
  /** `schemaOf` asks the service to describe itself, and throws CallError if it cannot. */
  constructor(
    private readonly protocolFor: (scope: Scope, spec: TargetSpec) => Protocol<unknown>,
    private readonly schemaOf = async (_job: Job, _login?: Login): Promise<Buffer> => Buffer.of(),
  ) {}

  async bind(job: Job, input: Dataset, blocks: AsyncIterable<EncodedRow[]>): Promise<BindResponse> {
    const login = loginOf(job, { variables: variableValues(job.variables), secrets: new Secrets() });
    redactFromNowOn(literalCredentials(job));
    let descriptorSet;
    try {
      descriptorSet = await this.schemaOf(job, login);
    } catch (error) {
      if (error instanceof CallError) return { fault: error.message };
      throw error;
    }
    const emptyIsBlank = emptyTextIsBlank(input.layout);
    const { fields: columns, rows: rowCount } = input;
    const target = await this.openTarget({ job, columns, descriptorSet, conventions: {}, emptyIsBlank, rowCount });
    await target.close();
    const { typedColumns, ...shape } = target.shape;

    const survey = new Survey(typedColumns, job.input ?? Input.create(), input.layout ?? Layout.create(), input.name);
    for await (const rows of typedColumns.length > 0 ? blocks : []) survey.addEncoded(rows, input.fields.length);
    return {
      binding: {
        ...shape,
        descriptorSet,
        emptyIsBlank,
        modules: [],
        nullSources: undefined,
        conventions: survey.decide(),
      },
    };
  }

  start(open: ProcessRequest_Open, send: (response: ProcessResponse) => void): Partition {
    return new Partition(open, send, (spec) => this.openTarget(spec));
  }

  /** Binds a job to the input's columns. @throws InvalidError if they do not fit. */
  async openTarget(spec: TargetSpec): Promise<Target> {
    redactFromNowOn(literalCredentials(spec.job));
    checkVariables(spec.job);
    const scope = new Scope(spec);
    for (const text of possibleCredentials(spec.job)) scope.secrets.echoes.add(text);
    const protocol = this.protocolFor(scope, spec);
    return new BoundTarget(scope, protocol, await ReplyReader.open(scope, protocol));
  }
}
