import { Injectable } from '@nestjs/common';
import { Input, Output, type Job, type Script } from '#contracts/job';
import { outputFormat } from '#connectors/formats/write-table';
import { replaceCertificateFiles } from '#job/jobs/certificates';
import { checkOutputFiles } from '#connectors/locations/check-outputs';
import { inputFilesOf, withInputFiles } from '#job/jobs/data-paths';
import { withOutputFiles } from '#job/jobs/outputs';
import { BATCH_PLACEHOLDER } from '#job/scripts/batch-files';
import { captureScript } from '#job/scripts/capture';
import { expandTemplate, variableValues } from '#job/templates/template';
import { hasRoutes, kindOf } from '#job/kinds/kinds';
import { InvalidError } from '#platform/errors';
import { ServerFiles } from './server-files';

/** The files that a job names. The batch-processor may be on another machine, so it is handed their content. */
@Injectable()
export class JobFiles {
  constructor(private readonly files: ServerFiles) {}

  /** Expands the job's paths, captures its code, and makes sure that its outputs can be written. */
  async withPaths(job: Job, runId: string): Promise<Job> {
    const variables = variableValues(job.variables);
    const input = inputOf(job);
    if (input.moreFiles.length > 0 && !input.file)
      throw new InvalidError('input.moreFiles adds to input.file, which is not set.');
    variables.set('runId', runId);
    const outputVariables = hasRoutes(job) ? new Map([['batch', BATCH_PLACEHOLDER], ...variables]) : variables;
    const locate = (path: string | undefined, where: string, values = outputVariables): string => {
      if (!path) return '';
      const expanded = expandTemplate(path, values, where);
      outputFormat(expanded);
      return this.files.locate(expanded);
    };
    const withCode = await kindOf(job).withCode(this.files);
    const located = {
      ...withOutputFiles({ ...withCode, output: job.output ?? Output.create() }, locate),
      input,
      rejects: { file: locate(job.rejects?.file, 'rejects.file', variables) },
    };
    await this.checkOutputs(
      located,
      inputFilesOf(input).map((file) => this.files.locate(file)),
    );
    return located;
  }

  async checkOutputs(job: Job, inputs?: string[]): Promise<void> {
    await checkOutputFiles(job, (file) => this.files.locate(file), inputs);
  }

  capture(script: Script): Promise<Script> {
    return captureScript(script, (path) => this.files.locate(path));
  }

  /** With all that a batch-processor needs in order to bind it. */
  async withSchemaAndCertificates(job: Job): Promise<Job> {
    return this.withCertificates(await kindOf(job).withSchema(this.files));
  }

  /** Read at each use, so that a private key is never stored. */
  withCertificates(job: Job): Promise<Job> {
    return replaceCertificateFiles(job, (path) => this.files.readText(path));
  }
}

/** With its paths expanded. */
export function inputOf({ input = Input.create(), variables }: Job): Input {
  return withInputFiles(input, (file, where) => expandTemplate(file, variableValues(variables), where));
}
