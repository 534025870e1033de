import type { ProxyAgent } from 'undici';
import { loginHeader, type Proxy } from './proxy';

/** Proxies commonly open tunnels to port 443 alone, so plain HTTP is handed to them as it is. */
export async function proxyAgent(proxy: Proxy): Promise<ProxyAgent> {
  const { ProxyAgent } = await import('undici');
  return new ProxyAgent({ uri: proxy.origin, headers: loginHeader(proxy), proxyTunnel: false });
}
