import { fromJson, toBinary } from '@bufbuild/protobuf';
import { Job } from '#contracts/job';
import { descriptorRegistry } from '../descriptors';
import { readJobText } from './job-text';
import { messageJson } from './message-json';
import { parseSource } from './parse-source';

/**
 * Reads a YAML or JSON job file as it is written: no path is resolved and no default is filled in.
 *
 * @throws InvalidError naming the file, the line and the cause.
 */
export async function loadJobFile(path: string): Promise<Job> {
  const schema = descriptorRegistry().getMessage('rowcall.v1.Job');
  if (!schema) throw new Error('The descriptor set has no rowcall.v1.Job.');

  const json = messageJson(schema, parseSource(path, await readJobText(path)));
  // The wire format is the one thing that the descriptor-driven library and the generated types share.
  return Job.decode(toBinary(schema, fromJson(schema, json)));
}
