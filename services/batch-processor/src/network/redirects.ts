import { STATUS_CODES } from 'node:http';
import { CallError } from '../targets/target';
import type { Response } from './response';
import type { HttpClient, OutgoingRequest } from './http-client';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** These ask for the same request again. After the others, clients go on with a GET. */
const KEEP_THE_METHOD = [307, 308];
const ONLY_READ = ['GET', 'HEAD'];
/** Any other header may be a credential, whatever its name. */
const FOR_ANY_ORIGIN = ['accept', 'accept-encoding', 'accept-language', 'range', 'user-agent'];

/**
 * Sends a request, and follows the redirects that keep its method. It leaves the request's origin only in order to
 * read, from a URL that `mayRead` allows, and then goes on without the job's headers.
 *
 * @throws CallError if there is no response, or a redirect that cannot be followed.
 */
export async function followRedirects(
  client: HttpClient,
  first: OutgoingRequest,
  timeoutMs: number,
  mayRead: (url: URL) => boolean = () => false,
): Promise<Response> {
  const deadline = performance.now() + timeoutMs;
  let request = first;
  let response = await client.send(request, timeoutMs);
  let hasLeft = false;
  for (let followed = 0; REDIRECTS.includes(response.status) && response.headers.location; followed++) {
    const url = destination(request, response, followed, mayRead);
    hasLeft ||= url.origin !== first.origin;
    const headers = hasLeft ? withoutCredentials(first.headers) : first.headers;
    request = { ...first, origin: url.origin, path: url.pathname + url.search, headers };
    response = await client.send(request, Math.max(1, Math.round(deadline - performance.now())));
  }
  if (hasLeft && response.status === 401) {
    const message = `The call was redirected to ${request.origin}, which wants credentials. The job's are not sent there.`;
    throw new CallError('refused', '401', message);
  }
  return response;
}

/** Where a redirect leads. @throws CallError if it is not to be followed. */
function destination(
  { origin, path, method, body }: OutgoingRequest,
  { status, headers }: Response,
  followed: number,
  mayRead: (url: URL) => boolean,
): URL {
  // Header values come one byte to a character, and servers write UTF-8.
  const location = Buffer.from(String(headers.location), 'latin1').toString();
  const url = URL.parse(location, origin + path);
  // The query is left out, since it often holds a signature or repeats the job's own.
  const answer = `${STATUS_CODES[status]}: the service redirects to ${location.replace(/\?.*/, '?…')}`;
  const notFollowed = (why: string): CallError =>
    new CallError('refused', String(status), `${answer}, ${why}`, 'never');

  // A form that was saved and a session that has expired are answered alike, so this is no proof of success.
  if (!ONLY_READ.includes(method) && !KEEP_THE_METHOD.includes(status)) {
    const advice = `If that is its way to say "done", set accept: [${status}]. If it has moved, correct http.url.`;
    const message = `${answer}. It may have acted on the ${method}, which was not sent again. ${advice}`;
    throw new CallError('unreadable', String(status), message, 'never');
  }
  if (!url || !/^https?:$/.test(url.protocol)) throw notFollowed('which is not an HTTP URL.');
  if (followed === MAX_REDIRECTS) throw notFollowed(`after ${MAX_REDIRECTS} other redirects.`);
  if (url.origin === origin) return url;
  if (!ONLY_READ.includes(method) || body !== undefined) {
    throw notFollowed('which is another origin. To send requests there, put it in http.url.');
  }
  if (mayRead(url)) return url;
  throw notFollowed(
    "which is another origin. Put it in http.url, or in http.allowHosts to read from it without the job's credentials.",
  );
}

function withoutCredentials(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => FOR_ANY_ORIGIN.includes(name)));
}
