import { LRUCache } from 'lru-cache';
import { CallError } from '../targets/target';
import type { OauthClient, Token, TokenSource } from './token';
import { TokenEndpoint } from './token-endpoint';

interface Entry {
  endpoint: TokenEndpoint;
  token?: Token;
  fetching?: Promise<Token>;
}

/** Keeps one token for each client, in memory only. Callers that need a new one at the same time share one request. */
export class TokenStore implements TokenSource {
  private readonly entries = new LRUCache<string, Entry>({ max: 1000 });

  async get(client: OauthClient, refused?: string): Promise<Token> {
    const key = JSON.stringify(client);
    const entry = this.entries.get(key) ?? { endpoint: new TokenEndpoint(client) };
    this.entries.set(key, entry);

    if (entry.token?.value === refused) entry.token = undefined;
    if (entry.token && Date.now() < entry.token.renewAt) return entry.token;
    return (entry.fetching ??= renew(entry).finally(() => (entry.fetching = undefined)));
  }
}

async function renew(entry: Entry): Promise<Token> {
  try {
    return (entry.token = await entry.endpoint.fetchToken());
  } catch (error) {
    const { token } = entry;
    const leftMs = (token?.expiresAt ?? 0) - Date.now();
    if (!token || leftMs < 1000 || !(error instanceof CallError) || error.kind !== 'unsent') throw error;
    // The issuer is down, and the old token is still good. It is asked again when half of that time has passed.
    return (entry.token = { ...token, renewAt: Date.now() + leftMs / 2 });
  }
}
