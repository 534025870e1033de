import { Job, type Tls } from '#contracts/job';
import type { Workflow } from '#contracts/workflow';
import { editSent, kindOf } from '../kinds/kinds';
import { withDatabases } from './databases';
import { mapBodyStrings, mapStrings } from './json-strings';
import { jobsOf, mapJobs, mapVariables } from './map-jobs';

export const MASK = '***';

const CREDENTIAL =
  /(authorization|cookie|pass(w(or)?d|phrase)|pwd|secret|token|credentials?|signature|(api|access|private|subscription)[-_ ]?key|^key|^sig|(^|[-_])auth)(-bin)?$/i;

const PASSWORD_IN_URL = /^((?:\w+:\/\/|(?!\w+:\/\/))(?:\{[^}]*\}|[^/:@{])*:)([^/]*)@/;

/** Whether a header, parameter or field of this name holds a credential, and so is not shown. */
export function namesCredential(name: string): boolean {
  return CREDENTIAL.test(name);
}

/** The credentials that are written out in a job or its variables, each also without a scheme such as Bearer. */
export function literalCredentials(job: Job): string[] {
  const named = Object.entries(job.variables).filter(([name]) => namesCredential(name));
  const values = [...credentialTemplates(job), ...signInValues(job), ...named.map(([, { value }]) => value)];
  return values.filter((value) => mask(value) === MASK).flatMap((value) => [value, value.replace(/^\w+ /, '')]);
}

/** The templates that stand where a credential is known to go. */
function credentialTemplates(job: Job): string[] {
  const { parameters, auth } = job;
  const { url = '', proxy = '', headers, query, body, graphql } = kindOf(job).sent();
  const passwords = [url, proxy].map((address) => PASSWORD_IN_URL.exec(address)?.[2]);
  const inUrl = Object.fromEntries(new URLSearchParams(/\?(.*)/.exec(url)?.[1]));
  const named: string[] = [];
  for (const values of [parameters, headers, query, inUrl, body, graphql?.variables]) {
    mapBodyStrings(values, (template, name) => {
      if (namesCredential(name)) named.push(template);
      return template;
    });
  }
  return [...passwords, auth?.oauth2?.clientSecret, ...named].filter((template) => template !== undefined);
}

function signInValues(job: Job): string[] {
  return credentialTemplates(job).flatMap((template) => valuesUsedIn(template, job));
}

/** The values of the variables and parameters that a template names. */
export function valuesUsedIn(template: string, { variables, parameters }: Job): string[] {
  const variablesIn = (text: string): string[] => namesIn(text, variables).map((name) => variables[name]!.value);
  const used = namesIn(template, parameters).map((name) => parameters[name]!);
  return [...variablesIn(template), ...used, ...used.flatMap(variablesIn)];
}

function namesIn(template: string, values: object): string[] {
  return placeholdersOf(template).filter((name) => Object.hasOwn(values, name));
}

function placeholdersOf(template: string): string[] {
  return Array.from(template.matchAll(/\{(?!secret:)([^{}:=]+)/g), ([, name]) => name!.trim());
}

/**
 * The job as an operator may see it: known credentials masked, and bulky content left out.
 * @param sharers the jobs that share its variables, any of which may sign in with one.
 */
export function presentable(job: Job, sharers: Job[] = []): Job {
  const shown = editSent(withDatabases(job, maskDatabase), ({ url = '', proxy = '', graphql, ...sent }) => ({
    url: maskUrl(url),
    proxy: maskUrl(proxy),
    headers: mapStrings(sent.headers, maskValue),
    query: mapStrings(sent.query, maskValue),
    body: mapBodyStrings(sent.body, maskValue),
    graphql: graphql && { ...graphql, variables: mapBodyStrings(graphql.variables, maskValue) },
    tls: maskKey(sent.tls),
  }));
  const { input, notify, auth } = shown;
  const signsInWith = new Set([job, ...sharers].flatMap(signInValues));
  return {
    ...kindOf(shown).withDescriptors((own) => own?.subarray(0, 0)),
    input: input && { ...input, text: input.text && '' },
    // A webhook's path is often its password.
    notify: notify && {
      ...notify,
      url: maskUrl(notify.url).replace(/^(\w+:\/\/[^/]+\/).+/, `$1${MASK}`),
      headers: mapStrings(notify.headers, maskValue),
    },
    parameters: mapStrings(job.parameters, (value, name) =>
      signsInWith.has(value) ? mask(value) : maskValue(value, name),
    ),
    variables: maskVariables(job.variables, signsInWith),
    auth: auth?.oauth2 && { oauth2: { ...auth.oauth2, clientSecret: mask(auth.oauth2.clientSecret) } },
  };
}

export function presentableWorkflow(workflow: Workflow): Workflow {
  const signsInWith = new Set(jobsOf(workflow).flatMap(signInVariables));
  const masked = (variables: Job['variables']): Job['variables'] =>
    maskVariables(variables, new Set([...signsInWith].flatMap((name) => variables[name]?.value ?? [])));
  const { notify } = presentable(Job.create({ notify: workflow.notify }));
  return { ...mapVariables(mapJobs(workflow, presentable), masked), notify };
}

/** The variables that may give a node its credentials, by their names without a port's. */
function signInVariables(job: Job): string[] {
  const templates = credentialTemplates(job);
  const parameters = templates.flatMap((it) => namesIn(it, job.parameters)).map((name) => job.parameters[name]!);
  return [...templates, ...parameters].flatMap(placeholdersOf).map((name) => name.replace(/.*\./, ''));
}

function maskVariables(variables: Job['variables'], credentials: Set<string>): Job['variables'] {
  const shown = (name: string, value: string): string =>
    value && credentials.has(value) ? MASK : maskValue(maskDatabase(value), name);
  return Object.fromEntries(
    Object.entries(variables).map(([name, it]) => [name, { ...it, value: shown(name, it.value) }]),
  );
}

export function maskUrl(url: string): string {
  return url
    .replace(PASSWORD_IN_URL, (_, start, password) => `${start}${mask(password)}@`)
    .replaceAll(/([?&])([^=&]+)=([^&]*)/g, (_, mark, name, value) => `${mark}${name}=${maskValue(value, name)}`);
}

/** A database's password is often pasted in unescaped, so everything up to the last @ may be part of it. */
export function maskDatabase(database: string): string {
  const userInfo = /^(\w+:\/\/(?:\{[^}]*\}|[^/:@{])*:)(.*)@/;
  return maskUrl(database.replace(userInfo, (_, start, password) => `${start}${mask(password)}@`));
}

function maskValue(value: string, name: string): string {
  return namesCredential(name) ? mask(value) : value;
}

/** A placeholder, alone or after a scheme such as Bearer, gives nothing away. */
function mask(value: string): string {
  return /^(\w+ )?\{[\w: -]+\}$/.test(value) ? value : MASK;
}

function maskKey(tls: Tls | undefined): Tls | undefined {
  return tls?.key.includes('-----BEGIN') ? { ...tls, key: MASK } : tls;
}
