import { Injectable } from '@nestjs/common';
import { Input, Output, type Job } from '#contracts/job';
import { outputFormat } from '#platform/files/output-format';
import { checkWritable } from '#platform/files/whole-file';
import { replaceCertificateFiles } from '#platform/jobs/certificates';
import { expandTemplate, variableValues } from '#platform/templates/template';
import { ServerFiles } from './server-files';

/** The files that a job names. The batch-processor may be on another machine, so it is handed their content. */
@Injectable()
export class JobFiles {
  constructor(private readonly files: ServerFiles) {}

  /** Expands the job's paths, and makes sure that its outputs can be written. */
  async withPaths(job: Job, runId: string): Promise<Job> {
    const variables = variableValues(job.variables);
    const input = job.input ?? Input.create();
    const inputFile = input.file && expandTemplate(input.file, variables, 'input.file');
    variables.set('runId', runId);
    const locate = (path: string | undefined, where: string): string => {
      if (!path) return '';
      const expanded = expandTemplate(path, variables, where);
      outputFormat(expanded);
      return this.files.locate(expanded);
    };
    const located = {
      ...job,
      input: { ...input, file: inputFile },
      output: { ...(job.output ?? Output.create()), file: locate(job.output?.file, 'output.file') },
      rejects: { file: locate(job.rejects?.file, 'rejects.file') },
    };
    await this.checkOutputs(located, inputFile && this.files.locate(inputFile));
    return located;
  }

  async checkOutputs({ output, rejects }: Job, input?: string): Promise<void> {
    if (output?.file) await checkWritable(this.files.locate(output.file), { input });
    if (rejects?.file) await checkWritable(this.files.locate(rejects.file), { input, output: output?.file });
  }

  async withSchema(job: Job): Promise<Job> {
    const { grpc } = job;
    if (!grpc?.proto) return job;
    const { compileProto } = await import('#platform/protos/compile');
    const locate = (path: string): string => this.files.locate(path);
    const descriptorSet = Buffer.from(compileProto(locate(grpc.proto), grpc.importPaths.map(locate), locate));
    return { ...job, grpc: { ...grpc, proto: undefined, descriptorSet } };
  }

  /** Read at each use, so that a private key is never stored. */
  withCertificates(job: Job): Promise<Job> {
    return replaceCertificateFiles(job, (path) => this.files.readText(path));
  }
}
