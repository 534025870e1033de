import type { Proxy } from '#connectors/proxies/proxy';
import type { Pems } from '../secrets/tls';

/** All that it takes to get a token, as plain data that can be handed to another thread. */
export interface OauthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope: string;
  audience: string;
  proxy: Proxy | undefined;
  tls: Pems | undefined;
}

/** An access token. Its times are milliseconds since 1970, or Infinity if the issuer gave it no lifetime. */
export interface Token {
  value: string;
  renewAt: number;
  expiresAt: number;
}

export interface TokenSource {
  /**
   * The client's present token, which is fetched if there is none, if it is due for renewal, or if it is `refused`.
   * @throws CallError, whose message may hold the client's secret.
   */
  get(client: OauthClient, refused?: string): Promise<Token>;
}
