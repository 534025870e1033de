import { LRUCache } from 'lru-cache';
import { setting, type SettingScope } from '../secrets/setting';
import { proxyForUrl } from '#connectors/proxies/proxy-environment';
import { parseProxy, type Proxy } from '#connectors/proxies/proxy';

/** Gives the proxy through which an origin is called, if any. @throws InvalidError */
export type ProxyChoice = (origin: string) => Proxy | undefined;

/** `template` is a job's `http.proxy`, which holds for every origin. Without it, the environment decides. */
export function httpProxies(scope: SettingScope, template: string): ProxyChoice {
  const named = setting(scope, template, 'http.proxy');
  const chosen = new LRUCache<string, { proxy: Proxy | undefined; secrets: number }>({ max: 1000 });
  return (origin) => {
    const secrets = scope.secrets.version;
    const known = chosen.get(origin);
    if (known?.secrets === secrets) return known.proxy;
    const proxy = named() ? parseProxy(named(), 'http.proxy') : proxyForUrl(new URL(origin));
    chosen.set(origin, { proxy, secrets });
    return proxy;
  };
}
