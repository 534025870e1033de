import type { ChannelOptions } from '@grpc/grpc-js';
import { InvalidError } from '#platform/errors';
import { proxyFromEnvironment } from '#connectors/proxies/proxy-environment';
import { describeProxy } from '#connectors/proxies/proxy';

/** How a gRPC server is reached. */
export interface GrpcRoute {
  /** What the channel connects to: the server, or a proxy that opens a tunnel to it. */
  target: string;
  options: ChannelOptions;
  /** The route in words, to follow the server's address in a message. Empty if it is direct. */
  via: string;
}

/** Other forms of address, such as `unix:path` and `ipv4:a,b`, name no single host. */
const HOST_AND_PORT = /^(?!unix:)(?:dns:(?:\/\/[^/]*\/)?)?(\[.+]|[^:/]+)(?::(\d+))?$/;

/** Takes the choice of a proxy from grpc-js, which ignores upper-case variables and uses a proxy even for loopback. */
export function grpcRoute(address: string): GrpcRoute {
  const direct = { 'grpc.enable_http_proxy': 0 };
  const [, host, port = '443'] = HOST_AND_PORT.exec(address) ?? [];
  const proxy = host === undefined ? undefined : proxyFromEnvironment('grpc', host, Number(port));
  if (!proxy) return { target: address, options: direct, via: '' };

  const url = new URL(proxy.origin);
  if (url.protocol !== 'http:') {
    throw new InvalidError(
      `gRPC cannot use the ${describeProxy(proxy)}. Name an http:// proxy in grpc_proxy, or add ${host} to no_proxy.`,
    );
  }
  const options = {
    ...direct,
    'grpc.default_authority': `${host}:${port}`,
    'grpc.http_connect_target': `dns:${host}:${port}`,
    ...(proxy.login && { 'grpc.http_connect_creds': proxy.login }),
  };
  return { target: `dns:${url.hostname}:${url.port || 80}`, options, via: ` through the ${describeProxy(proxy)}` };
}
