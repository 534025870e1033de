import { InvalidError } from '#platform/errors';
import { isThisMachine } from '#connectors/proxies/proxy-environment';

interface Rule {
  /** `http:` or `https:`, or undefined for both. */
  protocol: string | undefined;
  /** A host, `*.` and a domain, or `*`. */
  host: string;
  /** Undefined for any. */
  port: number | undefined;
}

const ENTRY = /^(?:(https?:)\/\/)?(?:(\*)|(\*\.)?(\[[\da-f:.]+]|[^\s*/:?#@\\[\]{}]+))(?::(\d+))?\/?$/i;

/** A job's `http.allowHosts`: where a column or a redirect may lead a call. */
export class AllowedHosts {
  private readonly rules: Rule[];

  /** @throws InvalidError */
  constructor(private readonly entries: readonly string[]) {
    this.rules = entries.map(parseRule);
  }

  get isEmpty(): boolean {
    return this.rules.length === 0;
  }

  get allowsAnyHost(): boolean {
    return this.rules.some(({ host }) => host === '*');
  }

  allows(url: URL): boolean {
    return this.rules.some((rule) => matches(rule, url));
  }

  /** Why a row may not send its call to this URL, or undefined if it may. */
  objectionTo(url: URL, withCredentials: boolean): string | undefined {
    const rules = this.rules.filter((rule) => matches(rule, url));
    if (rules.length === 0) return `${url.origin} is not among http.allowHosts: ${this.entries.join(', ')}.`;
    const isExposed = withCredentials && url.protocol === 'http:' && !isThisMachine(url.hostname);
    if (!isExposed || rules.some(({ protocol }) => protocol === 'http:')) return undefined;
    return (
      `${url.origin} would get the job's credentials unencrypted. ` +
      `Use https://, or add ${url.origin} to http.allowHosts.`
    );
  }
}

function parseRule(entry: string): Rule {
  const [, protocol, any, subdomains = '', name, port] = ENTRY.exec(entry.trim()) ?? [];
  // The URL parser gives a host the one spelling that it is compared in.
  const host = any ?? (name && URL.parse(`http://${subdomains}${name}`)?.hostname);
  if (!host) {
    throw new InvalidError(
      `http.allowHosts: "${entry}" is not a host. Write api.example.com, *.example.com or api.example.com:8443.`,
    );
  }
  return { protocol: protocol?.toLowerCase(), host: withoutFinalDot(host), port: port ? Number(port) : undefined };
}

function matches({ protocol, host, port }: Rule, url: URL): boolean {
  if (protocol && protocol !== url.protocol) return false;
  if (port !== undefined && port !== Number(url.port || (url.protocol === 'https:' ? 443 : 80))) return false;
  const hostname = withoutFinalDot(url.hostname);
  return host.startsWith('*') ? hostname.endsWith(host.slice(1)) : hostname === host;
}

function withoutFinalDot(host: string): string {
  return host.replace(/\.$/, '');
}
