import { splitName } from '../../calling/judging/output';
import type { Scope } from '../../mapping/scope';

const START_OF_A_PAGE = /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)[\s>]/i;
const SEARCHED_CHARS = 4096;

/** Some frameworks call any text HTML, a bare "OK" included, so the media type alone does not tell. */
export function isPage(text: string, mediaType: string): boolean {
  return START_OF_A_PAGE.test(text) || (mediaType.includes('html') && /^\s*</.test(text));
}

/** Such a page is usually a login form or a proxy's apology, in place of the service's reply. */
export function describePage(html: string): string {
  const start = html.slice(0, SEARCHED_CHARS);
  const title = /<title[^<>]*>([^<]+)/i.exec(start)?.[1] ?? start.replaceAll(/<[^<>]*>?/g, ' ');
  return `The reply is a page of HTML, not JSON: "${title.trim()}"`;
}

/** It does, unless it asks for something else, writes the reply's text out, or fetches a URL only for its status. */
export function expectsJson({ job, columns }: Scope): boolean {
  const { method, headers = {}, graphql } = job.http ?? {};
  if (graphql || job.batch) return true;
  const accept = Object.entries(headers).find(([name]) => name.toLowerCase() === 'accept')?.[1];
  if (accept && (/html/i.test(accept) || !/json/i.test(accept))) return false;

  const paths = (job.output?.fields ?? []).map((field) => splitName(field, columns).path);
  if (paths.includes('reply.body') || (paths.includes('body') && !columns.named('body'))) return false;
  const readsBody = (path: string) => !/^(_code$|_headers\.|input\.)/.test(path) && !columns.named(path);
  return method !== 'GET' || paths.length === 0 || paths.some(readsBody);
}
