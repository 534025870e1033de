import { STATUS_CODES } from 'node:http';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import type { Response } from '../network/response';
import { HttpClient } from '../network/http-client';
import { followRedirects } from '../network/redirects';
import { retryAfterMs } from '../network/throttling';
import type { Pems } from '../secrets/tls';
import { CallError } from '../targets/target';
import type { OauthClient, Token } from './token';

/** Where the client's id and secret go. Issuers differ in which of the two they take. */
type Style = 'header' | 'body';

const TIMEOUT_MS = 15_000;
const MAX_WORDS_LENGTH = 300;
/** With these an issuer shows that it has recognised the client. */
const NOT_ABOUT_THE_CLIENT = ['invalid_scope', 'invalid_target', 'unsupported_grant_type'];

/** Asks for tokens with the client credentials grant of RFC 6749. */
export class TokenEndpoint {
  private readonly url: URL;
  private readonly name: string;
  private workingStyle: Style | undefined;

  constructor(private readonly client: OauthClient) {
    this.url = new URL(client.tokenUrl);
    this.name = `The token endpoint at ${this.url.origin}`;
  }

  /** @throws CallError, which is `unsent` while waiting may help, and else `misconfigured`. */
  async fetchToken(): Promise<Token> {
    const refusals = new Set<string>();
    for (const style of this.workingStyle ? [this.workingStyle] : (['header', 'body'] as const)) {
      const askedAt = Date.now();
      const response = await this.post(style);
      const { status, headers } = response;
      const reply = jsonOf(response);
      if (status < 300 && typeof reply.access_token === 'string') {
        this.workingStyle = style;
        return this.tokenOf(reply.access_token, reply.expires_in, askedAt);
      }
      const words = wordsOf(response, reply);
      if (status >= 500 || status === 408 || status === 429) {
        throw new CallError('unsent', 'UNAVAILABLE', `${this.name} is unavailable: ${words}`, retryAfterMs(headers));
      }
      refusals.add(words);
      if (NOT_ABOUT_THE_CLIENT.includes(String(reply.error))) break;
    }
    const words = [...refusals].join('; with the secret in the body: ');
    throw new CallError('misconfigured', 'UNAUTHENTICATED', `${this.name} gave no token: ${words}. Check auth.oauth2.`);
  }

  private async post(style: Style): Promise<Response> {
    const { clientId, clientSecret, scope, audience, proxy, tls } = this.client;
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      ...(scope && { scope }),
      ...(audience && { audience }),
      ...(style === 'body' && { client_id: clientId, client_secret: clientSecret }),
    });
    const login = Buffer.from(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
    const headers = {
      accept: 'application/json',
      'content-type': 'application/x-www-form-urlencoded',
      'user-agent': 'rowcall',
      ...(style === 'header' && { authorization: `Basic ${login.toString('base64')}` }),
    };
    const { origin, pathname, search } = this.url;
    const request = { origin, path: pathname + search, method: 'POST', headers, body: form.toString() };

    const secureContext = tls && contextFor(tls);
    const http = new HttpClient({ proxyFor: () => proxy, secureContext, timeoutMs: TIMEOUT_MS, idempotent: true });
    try {
      return await followRedirects(http, request, TIMEOUT_MS);
    } catch (error) {
      throw error instanceof CallError ? this.unreachable(error) : error;
    } finally {
      void http.close();
    }
  }

  /** Whatever became of the request for a token, the call that needed it has not been sent. */
  private unreachable({ kind, code, message }: CallError): CallError {
    if (/^3\d\d$/.test(code)) {
      const problem = `${this.name} redirects elsewhere (${code}). Put its present address in auth.oauth2.tokenUrl.`;
      return new CallError('misconfigured', 'UNAUTHENTICATED', problem);
    }
    const isLasting = kind === 'misconfigured' || kind === 'unauthenticated';
    return new CallError(
      isLasting ? 'misconfigured' : 'unsent',
      'UNAVAILABLE',
      `${this.name} is out of reach. ${message}`,
    );
  }

  private tokenOf(value: string, expiresIn: unknown, askedAt: number): Token {
    if (!/^[ -~]+$/.test(value)) {
      throw new CallError('misconfigured', 'UNAUTHENTICATED', `${this.name} gave a token that no header can hold.`);
    }
    // Some issuers write the number as text.
    const lifetimeMs = Number(expiresIn) * 1000;
    if (!(lifetimeMs > 0)) return { value, renewAt: Infinity, expiresAt: Infinity };
    const expiresAt = askedAt + lifetimeMs;
    return { value, renewAt: expiresAt - marginMs(lifetimeMs), expiresAt };
  }
}

/** Leaves time for a call to arrive, and for an issuer that rounds the expiry down to a whole second. */
function marginMs(lifetimeMs: number): number {
  return Math.min(lifetimeMs / 10 + 1000, lifetimeMs * 0.6, 60_000);
}

/** The issuer may be the job's own service or a public one, so it is trusted by the roots of either. */
function contextFor({ ca, cert, key }: Pems): SecureContext {
  return createSecureContext({ ca: ca && [...rootCertificates, ca], cert, key });
}

function jsonOf({ body }: Response): Record<string, unknown> {
  try {
    return { ...JSON.parse(new TextDecoder().decode(body)) };
  } catch {
    return {};
  }
}

/** What the issuer says is wrong. The body of a success is never quoted, since it may hold a token of another name. */
function wordsOf({ status, body }: Response, { error, error_description }: Record<string, unknown>): string {
  const title = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const standard = [error, error_description].filter((it) => typeof it === 'string').join(': ');
  if (standard) return `${title}, ${standard.replace(/\.$/, '')}`;
  if (status < 300) return `${title}, with no access_token in JSON`;
  const text = String(body ?? '').trim();
  // Cutting a long text short could leave a part of a secret, which would not be recognised and masked.
  return text && text.length <= MAX_WORDS_LENGTH ? `${title}, ${text}` : title;
}
