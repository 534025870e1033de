import { fromJson, toBinary } from '@bufbuild/protobuf';
import { Job } from '#contracts/job';
import { Workflow } from '#contracts/workflow';
import { descriptorRegistry } from '#platform/descriptors';
import { readJobText } from './job-text';
import { messageJson } from './message-json';
import { parseSource } from './parse-source';

/**
 * Reads a YAML or JSON file as it is written: no path is resolved and no default is filled in. One with `nodes` is a
 * workflow.
 *
 * @throws InvalidError naming the file, the line and the cause.
 */
export async function loadJobFile(path: string, realPath = path): Promise<Job | Workflow> {
  return parseJobFile(path, await readJobText(path, realPath));
}

export function parseJobFile(path: string, text: string): Job | Workflow {
  const source = parseSource(path, text);
  const isWorkflow = source.entries().some(({ key }) => key === 'nodes');
  const schema = descriptorRegistry().getMessage(isWorkflow ? 'rowcall.v1.Workflow' : 'rowcall.v1.Job')!;
  // The wire format is the one thing that the descriptor-driven library and the generated types share.
  const bytes = toBinary(schema, fromJson(schema, messageJson(schema, source)));
  return isWorkflow ? Workflow.decode(bytes) : Job.decode(bytes);
}
