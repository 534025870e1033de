import type { Job } from '#contracts/job';
import type { Workflow } from '#contracts/workflow';
import { editSent, kindOf } from '../kinds/kinds';
import { literalCredentials, MASK, valuesUsedIn } from './credentials';
import { mapBodyStrings, mapStrings } from './json-strings';
import { mapJobs, mapVariables } from './map-jobs';

// A key can go by any name, such as `code` or `x-client`. So this file judges the text that a job spells out by where
// it stands, and never by what it is called.

/** Headers whose meaning a standard fixes, and which therefore hold no credential. */
const STANDARD_HEADERS = /^(accept(-\w+)?|content-type|user-agent|cache-control|prefer|traceparent|tracestate)$/i;
const PLACEHOLDER = /((?<!\{)\{[^{}"]+\})/;
const SCHEME = /^(Bearer|Basic|Token) /i;
/** A long run of letters and digits that is no word. */
const KEY = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12,}|[a-z]{32,}/i;

/** A job for those who may not use its credentials: its shape and placeholders, without the values that it sends. */
export function withoutLiterals(job: Job): Job {
  const { notify, auth } = job;
  return {
    ...editSent(job, ({ url = '', proxy = '', headers = {}, query, body, graphql }) => ({
      url: maskUrlLiterals(url),
      proxy: maskUrlLiterals(proxy),
      headers: maskHeaders(headers),
      query: mapStrings(query, maskTemplate),
      body: mapBodyStrings(body, maskTemplate),
      graphql: graphql && {
        ...graphql,
        query: graphql.query?.replaceAll(/"""[^]*?"""|"(?:[^"\\]|\\.)*"/g, `"${MASK}"`),
        variables: mapBodyStrings(graphql.variables, maskTemplate),
      },
    })),
    variables: maskVariables(job.variables),
    parameters: mapStrings(job.parameters, maskTemplate),
    mapping: mapStrings(job.mapping, maskMapped),
    notify: notify && { ...notify, url: maskUrlLiterals(notify.url), headers: maskHeaders(notify.headers) },
    auth: auth?.oauth2 && { oauth2: { ...auth.oauth2, tokenUrl: maskUrlLiterals(auth.oauth2.tokenUrl) } },
  };
}

export function workflowWithoutLiterals(workflow: Workflow): Workflow {
  const { notify } = workflow;
  return {
    ...mapVariables(mapJobs(workflow, withoutLiterals), maskVariables),
    notify: notify && { ...notify, url: maskUrlLiterals(notify.url), headers: maskHeaders(notify.headers) },
  };
}

/** The text of a job that could be a credential, and so is hidden where a service repeats it in an error. */
export function possibleCredentials(job: Job): string[] {
  const { parameters, variables } = job;
  const sent = kindOf(job).sent();
  const spelledIn = (template: string): string[] => [...textsOf(template), ...valuesUsedIn(template, job)];

  const headers = Object.entries(sent.headers ?? {})
    .filter(([name]) => !STANDARD_HEADERS.test(name))
    .flatMap(([, template]) => spelledIn(template));

  const urls = [sent.url ?? '', ...valuesUsedIn(sent.url ?? '', job)];
  const inUrl = urls.flatMap((url) => [...new URLSearchParams(/\?(.*)/.exec(url)?.[1])]);
  // A plain word such as "active" is hidden only beside its name, so that a service can still say what is wrong with it.
  const query = [...inUrl, ...Object.entries(sent.query ?? {})].flatMap(([name, template]) =>
    spelledIn(template).map((value) => (/^[a-z_,]{1,12}$|^[\d-]{1,10}$/.test(value) ? `${name}=${value}` : value)),
  );

  const inPath = urls.flatMap((url) => url.replace(/^\w+:\/\/[^/]*|\?.*/g, '').split('/')).filter(isOpaqueSegment);
  const elsewhere: string[] = Object.values(variables).map(({ value }) => value);
  for (const values of [parameters, sent.body, sent.graphql?.variables]) {
    mapBodyStrings(values, (template) => {
      elsewhere.push(...textsOf(template));
      return template;
    });
  }
  const keys = elsewhere.flatMap((text) => text.split(/\s+/)).filter((word) => KEY.test(word));
  return [...headers, ...query, ...inPath, ...keys].map((text) => text.replace(SCHEME, '').trim());
}

/** Whether the job's HTTP requests carry anything that is or may be a credential. */
export function sendsCredentials(job: Job): boolean {
  const { auth, parameters, mapping } = job;
  const http = job.http && { ...job.http, proxy: '' };
  return (
    auth !== undefined ||
    Object.keys(http?.headers ?? {}).some((name) => !STANDARD_HEADERS.test(name)) ||
    JSON.stringify([http, parameters, mapping]).includes('{secret:') ||
    literalCredentials({ ...job, http }).some(Boolean)
  );
}

/** Keeps the placeholders of a template, and what only separates them. */
export function maskTemplate(template: string): string {
  const scheme = SCHEME.exec(template)?.[0] ?? '';
  const parts = template.slice(scheme.length).split(PLACEHOLDER);
  return scheme + parts.map((part, at) => (at % 2 === 0 && /[\p{L}\p{N}]/u.test(part) ? MASK : part)).join('');
}

/** Keeps the host of a URL or its template, the words of its path and the names in its query. */
export function maskUrlLiterals(url: string): string {
  const [, scheme = '', login, host = '', path = '', query] =
    /^(\w+:\/\/)?(?:([^/?]*)@)?([^/?]*)([^?]*)(?:\?(.*))?$/s.exec(url) ?? [];
  const segments = path.split('/').map((segment) => (isOpaqueSegment(segment) ? maskTemplate(segment) : segment));
  const pairs = query
    ?.split('&')
    .map((pair) => pair.replace(/^([^=]*=(?!=*$))?(.*)/s, (_, name = '', value) => name + maskTemplate(value)));
  return [scheme, login && `${maskTemplate(login)}@`, host, segments.join('/'), pairs && `?${pairs.join('&')}`].join(
    '',
  );
}

/** Webhooks and bots have their keys in the path. */
function isOpaqueSegment(segment: string): boolean {
  return textsOf(segment).some((text) => text.length >= 8 && (/\d|[A-Z]{2}/.test(text) || KEY.test(text)));
}

function textsOf(template: string): string[] {
  return template.split(PLACEHOLDER).filter((part, at) => at % 2 === 0 && part !== '');
}

/** A mapping names a column, unless it is a template. */
function maskMapped(source: string): string {
  return source.includes('{') ? maskTemplate(source) : source;
}

function maskHeaders(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, STANDARD_HEADERS.test(name) ? value : maskTemplate(value)]),
  );
}

/** Masks every value: a workflow hands its variables to all its nodes, and any node may sign in with one. */
function maskVariables(variables: Job['variables']): Job['variables'] {
  return Object.fromEntries(Object.entries(variables).map(([name, it]) => [name, { ...it, value: it.value && MASK }]));
}
