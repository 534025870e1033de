// Writes docs/reference from the comments in proto/. `npm run generate` runs it once the descriptors are built.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { blocks, link, serviceSection, table, typeSection } from './markdown.mjs';
import { isOurs, reachableFrom, registry } from './schema.mjs';

/** These take only the cluster token. */
const INNER_SERVICES = ['ExecutorService', 'FolderService', 'BatchProcessorService', 'InvocationService'];

const fileTypes = reachableFrom(['rowcall.v1.Job', 'rowcall.v1.Workflow'].map((name) => registry.getMessage(name)));

function jobPage() {
  return blocks(
    '# Job and workflow reference',
    `Every key of a [job file](../jobs.md), which is a [Job](#job), and of a [workflow file](../workflows.md), which is
    a [Workflow](#workflow). The SDK and the [API](api.md) take the same keys.`,
    `A duration is written \`500ms\`, \`30s\`, \`10m\` or \`2h\` in a file. A key marked as a template takes
    [variables in braces](../templates.md).`,
    fileTypes.map((type) => typeSection('##', type, () => '')),
  );
}

function apiPage() {
  const services = [...registry]
    .filter((type) => type.kind === 'service' && isOurs(type) && !INNER_SERVICES.includes(type.name))
    .toSorted((a, b) => b.methods.length - a.methods.length);
  const envelopes = services.flatMap(({ methods }) => methods.flatMap(({ input, output }) => [input, output]));
  const types = reachableFrom(envelopes).filter((type) => !envelopes.includes(type) && !fileTypes.includes(type));
  const pageOf = (type) => (fileTypes.includes(type) ? 'job.md' : '');

  return blocks(
    '# API reference',
    `The gRPC services of \`rowcall serve\`, in the package \`rowcall.v1\`. Call them with the [SDK](../sdk.md), with
    [grpcurl](../grpcurl.md), or with a client generated from [the .proto files](../../proto/rowcall/v1).`,
    `Fields have their JSON names here, so \`runIdentifier\` is \`run_identifier\` in a .proto file. In JSON, a
    \`uint64\` is a string and a duration is in seconds, as in \`"1.5s"\`. A [viewer](../operations.md#access) may call
    the methods marked read-only, and the others need an operator.`,
    table(
      ['Service', 'Methods'],
      services.map((service) => [link(service), service.methods.map((method) => link(method)).join(', ')]),
    ),
    `Left out are the services that rowcall's own processes [call on each other](../architecture.md):
    ${INNER_SERVICES.join(', ')}.`,
    services.map((service) => serviceSection(service, pageOf)),
    '## Messages',
    types.map((type) => typeSection('###', type, pageOf)),
  );
}

async function write(name, markdown) {
  const filepath = fileURLToPath(new URL(`../../docs/reference/${name}`, import.meta.url));
  const page = blocks('<!-- Written by "npm run generate". Edit the comments in proto/ instead. -->', markdown);
  await writeFile(filepath, await format(page, { ...(await resolveConfig(filepath)), filepath }));
}

await write('job.md', jobPage());
await write('api.md', apiPage());
