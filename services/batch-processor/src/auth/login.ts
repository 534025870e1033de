import type { Job, Oauth2 } from '#contracts/job';
import { kindNameOf, kindOf } from '#job/kinds/kinds';
import { InvalidError, messageOf } from '#platform/errors';
import { httpProxies } from '../network/http-proxies';
import { redact, type Secrets } from '#job/secrets/secrets';
import { setting, type SettingScope } from '../secrets/setting';
import { readPems } from '../secrets/tls';
import { CallError } from '../targets/target';
import { sharedTokens } from './shared-tokens';
import type { OauthClient, Token } from './token';

/** How long a 403 is put down to the row, once a new token has met one too. */
const TRUST_MS = 60_000;

/** Undefined if the job has no `auth`. It asks for no token yet. @throws InvalidError */
export function loginOf(job: Job, scope: SettingScope): Login | undefined {
  if (!job.auth) return undefined;
  const { auth, accept } = job;
  const { headers = {}, url = '' } = kindOf(job).sent();
  if (!auth.oauth2) throw new InvalidError('auth is empty. Give it oauth2, or remove it.');

  const header = Object.keys(headers).find((name) => /^authorization$/i.test(name));
  if (header || /^\w+:\/\/[^/?#]*@/.test(url)) {
    const rival = header ? `${kindOf(job).headersKey}.${header}` : 'the user in http.url';
    throw new InvalidError(`Both auth.oauth2 and ${rival} would set the authorization header. Remove one of them.`);
  }
  const refusal = accept.find((code) => code === '401' || code === 'UNAUTHENTICATED');
  if (refusal) {
    throw new InvalidError(`accept has ${refusal}, which would count a call with an expired token as done. Remove it.`);
  }
  return new Login(clientOf(job, auth.oauth2, scope), scope.secrets);
}

/** One thread's use of a job's OAuth token. */
export class Login {
  private held: Token | undefined;
  private refused: string | undefined;
  private fetching: Promise<string> | undefined;
  private trustedUntil = 0;

  constructor(
    private readonly client: () => OauthClient,
    private readonly secrets: Secrets,
  ) {}

  /** A token that is good for a call made now. @throws CallError */
  token(): string | Promise<string> {
    if (this.held && Date.now() < this.held.renewAt) return this.held.value;
    return (this.fetching ??= this.fetch().finally(() => (this.fetching = undefined)));
  }

  /** The service does not accept this token. However many calls say so, it is replaced once. */
  discard(token: string): void {
    if (this.held?.value === token) [this.held, this.refused] = [undefined, token];
  }

  /** The service forbade a call with this token, which is how some say that it has expired. */
  doubt(token: string): void {
    if (Date.now() >= this.trustedUntil) this.discard(token);
  }

  /** A new token did not help a forbidden call. Without this, each forbidden row would cost a token. */
  trust(): void {
    this.trustedUntil = Date.now() + TRUST_MS;
  }

  private async fetch(): Promise<string> {
    try {
      this.secrets.reread();
      const token = await sharedTokens().get(this.client(), this.refused);
      this.secrets.concealToken(token.value);
      // An issuer may hand out the same token again, which must not count as refused for ever.
      [this.held, this.refused] = [token, undefined];
      return token.value;
    } catch (error) {
      if (error instanceof InvalidError) throw new CallError('misconfigured', 'UNAUTHENTICATED', messageOf(error));
      if (!(error instanceof CallError)) throw error;
      throw new CallError(error.kind, error.code, redact(error.message), error.retryAfterMs);
    }
  }
}

/** Checks the settings, and returns a function that gives their present values. */
function clientOf(job: Job, oauth2: Oauth2, scope: SettingScope): () => OauthClient {
  const valueOf = (key: keyof Oauth2): string => setting(scope, oauth2[key], `auth.oauth2.${key}`)();
  const required = (key: keyof Oauth2): string => {
    const value = valueOf(key);
    if (value === '') throw new InvalidError(`auth.oauth2.${key} is missing.`);
    return value;
  };
  const { proxy = '', tls } = kindOf(job).sent();
  const proxyFor = httpProxies(scope, proxy);

  const client = (): OauthClient => {
    const url = URL.parse(required('tokenUrl'));
    if (!url || !/^https?:$/.test(url.protocol) || url.username) {
      throw new InvalidError('auth.oauth2.tokenUrl must be a URL such as https://login.example.com/oauth/token.');
    }
    return {
      tokenUrl: url.href,
      clientId: required('clientId'),
      clientSecret: required('clientSecret'),
      scope: valueOf('scope'),
      audience: valueOf('audience'),
      proxy: proxyFor(url.origin),
      tls: tls && readPems(tls, `${kindNameOf(job)}.tls`),
    };
  };
  client();
  return client;
}
