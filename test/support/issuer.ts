import { join } from 'node:path';
import { listening } from './workspace';

const [CLIENT_ID, CLIENT_SECRET] = ['nightly sync', 'p@ss+w/rd:100%-sure'];

/** Starts oidc-provider, which ends with the workspace. Its `oauth2` is a job's `auth.oauth2`, with the secret set. */
export async function startIssuer(work, lifetimeSeconds = 600) {
  const main = join(__dirname, 'issuer-main.js');
  const server = await listening(work.spawn(process.execPath, main, String(lifetimeSeconds), CLIENT_ID, CLIENT_SECRET));
  work.env.ROWCALL_SECRET_CLIENT = CLIENT_SECRET;
  const tokenUrl = `${server.address}/token`;
  return {
    oauth2: { tokenUrl, clientId: CLIENT_ID, clientSecret: '{secret:CLIENT}', scope: 'orders' },
    issued: () => Array.from(server.stdout.matchAll(/^issued (.+)$/gm), ([, token]) => token),
    /** Asks the issuer, as a service would, whether an authorization header holds a token that is good now. */
    async accepts(authorization = '') {
      const token = /^Bearer (.+)/.exec(authorization)?.[1] ?? 'none';
      const body = new URLSearchParams({ token, client_id: CLIENT_ID, client_secret: CLIENT_SECRET });
      const { active, scope } = await (await fetch(`${tokenUrl}/introspection`, { method: 'POST', body })).json();
      return active === true && scope === 'orders';
    },
  };
}
