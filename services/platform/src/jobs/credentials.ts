import { Job, type Tls } from '#contracts/job';
import type { Node, Workflow } from '#contracts/workflow';
import { withDatabases } from './databases';

export const MASK = '***';

const CREDENTIAL =
  /(authorization|cookie|pass(w(or)?d|phrase)|pwd|secret|token|credentials?|signature|(api|access|private|subscription)[-_ ]?key|^key|^sig|(^|[-_])auth)(-bin)?$/i;

/** Whether a header, parameter or field of this name holds a credential, and so is not shown. */
export function namesCredential(name: string): boolean {
  return CREDENTIAL.test(name);
}

/** The credentials that are written out in a job, each also without a scheme such as Bearer. */
export function literalCredentials({ parameters, variables, grpc, http }: Job): string[] {
  const [, password = '', query = ''] = /^\w+:\/\/(?:[^/:@]*:([^/]*)@)?[^?]*\??(.*)/.exec(http?.url ?? '') ?? [];
  const named = [
    ...[parameters, grpc?.metadata, http?.headers, http?.query].flatMap((values = {}) => Object.entries(values)),
    ...Object.entries(variables).map(([name, { value }]) => [name, value] as const),
    ...new URLSearchParams(query),
  ];
  const values = [password, ...named.filter(([name]) => namesCredential(name)).map(([, value]) => value)];
  return values.filter((value) => mask(value) === MASK).flatMap((value) => [value, value.replace(/^\w+ /, '')]);
}

/** The job as it may be shown: literal credentials masked, and bulky content left out. */
export function presentable(job: Job): Job {
  const shown = withDatabases(job, maskDatabase);
  const { input, grpc, http, notify } = shown;
  return {
    ...shown,
    input: input && { ...input, text: input.text && '' },
    // A webhook's path is often its password.
    notify: notify && {
      ...notify,
      url: maskUrl(notify.url).replace(/^(\w+:\/\/[^/]+\/).+/, `$1${MASK}`),
      headers: maskValues(notify.headers),
    },
    parameters: maskValues(job.parameters),
    variables: maskVariables(job.variables),
    grpc: grpc && { ...grpc, descriptorSet: undefined, metadata: maskValues(grpc.metadata), tls: maskKey(grpc.tls) },
    http: http && {
      ...http,
      url: maskUrl(http.url),
      headers: maskValues(http.headers),
      query: maskValues(http.query),
      tls: maskKey(http.tls),
    },
  };
}

export function presentableWorkflow(workflow: Workflow): Workflow {
  const { variables, notify } = presentable(Job.create({ variables: workflow.variables, notify: workflow.notify }));
  return { ...workflow, variables, notify, nodes: workflow.nodes.map(presentableNode) };
}

function presentableNode(node: Node): Node {
  const ports = Object.entries(node.ports).map(([name, port]) => [name, { variables: maskVariables(port.variables) }]);
  const { job, nodes, variables } = node;
  return {
    ...node,
    job: job && presentable(job),
    nodes: nodes.map(presentableNode),
    ports: Object.fromEntries(ports),
    variables: maskVariables(variables),
  };
}

function maskVariables(variables: Job['variables']): Job['variables'] {
  return Object.fromEntries(
    Object.entries(variables).map(([name, it]) => [name, { ...it, value: maskValue(name, maskDatabase(it.value)) }]),
  );
}

export function maskUrl(url: string): string {
  return url
    .replace(/^(\w+:\/\/(?:\{[^}]*\}|[^/:@{])*:)([^/]*)@/, (_, start, password) => `${start}${mask(password)}@`)
    .replaceAll(/([?&])([^=&]+)=([^&]*)/g, (_, mark, name, value) => `${mark}${name}=${maskValue(name, value)}`);
}

/** A database's password is often pasted in unescaped, so everything up to the last @ may be part of it. */
export function maskDatabase(database: string): string {
  const userInfo = /^(\w+:\/\/(?:\{[^}]*\}|[^/:@{])*:)(.*)@/;
  return maskUrl(database.replace(userInfo, (_, start, password) => `${start}${mask(password)}@`));
}

function maskValues(values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, maskValue(name, value)]));
}

function maskValue(name: string, value: string): string {
  return namesCredential(name) ? mask(value) : value;
}

/** A placeholder, alone or after a scheme such as Bearer, gives nothing away. */
function mask(value: string): string {
  return /^(\w+ )?\{[\w: -]+\}$/.test(value) ? value : MASK;
}

function maskKey(tls: Tls | undefined): Tls | undefined {
  return tls?.key.includes('-----BEGIN') ? { ...tls, key: MASK } : tls;
}
