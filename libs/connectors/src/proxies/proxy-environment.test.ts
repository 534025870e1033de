import { proxyFromEnvironment } from './proxy-environment';

function proxyFor(env, scheme, host, port = 443) {
  const replaced = jest.replaceProperty(process, 'env', env);
  try {
    return proxyFromEnvironment(scheme, host, port);
  } finally {
    replaced.restore();
  }
}

test.each([
  ['https', { HTTPS_PROXY: 'a:1', http_proxy: 'b:1' }, 'HTTPS_PROXY'],
  ['https', { HTTPS_PROXY: 'a:1', https_proxy: 'b:1' }, 'https_proxy'],
  ['https', { http_proxy: 'a:1' }, undefined],
  ['http', { http_proxy: '', ALL_PROXY: 'a:1' }, 'ALL_PROXY'],
  ['grpc', { HTTP_PROXY: 'a:1' }, 'HTTP_PROXY'],
  ['grpc', { https_proxy: 'a:1', GRPC_PROXY: 'b:1' }, 'GRPC_PROXY'],
])('%s with %j obeys %s', (scheme, env, variable) => {
  expect(proxyFor(env, scheme, 'api.test')?.namedBy).toBe(variable);
});

test.each([
  ['localhost', '', true],
  ['app.localhost', '', true],
  ['127.8.0.1', '', true],
  ['[::1]', '', true],
  ['[::ffff:7f00:1]', '', true],
  ['127.0.0.1.test', '', false],
  ['api.shop.test', 'other.test, SHOP.test', true],
  ['shop.test.', '.shop.test', true],
  ['api.shop.test', '*.shop.test', true],
  ['workshop.test', 'shop.test,', false],
  ['shop.test', 'shop.test:443', true],
  ['shop.test', 'shop.test:8443', false],
  ['192.0.2.7', '192.0.2.0/24', true],
  ['192.0.2.7', '2.7,192.0.2.0/99,192.0.3.0/24', false],
  ['[2001:db8::7]', '[2001:db8::7]:443', true],
  ['shop.test', '*', true],
])('%s with NO_PROXY=%s is called directly: %s', (host, exceptions, isDirect) => {
  expect(proxyFor({ https_proxy: 'proxy.test:3128', NO_PROXY: exceptions }, 'https', host) === undefined).toBe(
    isDirect,
  );
});

test('a proxy that cannot be used is named by its variable, without its password', () => {
  expect(() => proxyFor({ ALL_PROXY: 'socks5://ann:hunter2@proxy.test' }, 'https', 'shop.test')).toThrow(
    /^ALL_PROXY does not name an HTTP proxy(?!.*hunter2)/,
  );
});
