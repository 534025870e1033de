// A real OAuth server, in a process of its own because it is an ES module. It prints each token that it issues.
const { createServer } = require('node:http');

const [lifetime, clientId, clientSecret] = process.argv.slice(2);
const client = { client_id: clientId, client_secret: clientSecret, scope: 'orders' };

const server = createServer().listen(0, '127.0.0.1', async () => {
  const { default: Provider } = await import('oidc-provider');
  const url = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(url, {
    clients: [{ ...client, grant_types: ['client_credentials'], redirect_uris: [], response_types: [] }],
    features: { clientCredentials: { enabled: true }, introspection: { enabled: true } },
    scopes: ['orders', 'payroll'],
    ttl: { ClientCredentials: Number(lifetime) },
    clockTolerance: 0,
  });
  provider.on('grant.success', ({ body }) => console.log(`issued ${body.access_token}`));
  server.on('request', provider.callback());
  console.log(`listening on ${url}`);
});
