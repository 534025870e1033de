import { isDeepStrictEqual } from 'node:util';
import { generate } from 'selfsigned';
import { connect } from '#sdk';
import { startLoopbackServer } from '../../support/loopback-server';
import { describeWithProxy, startProxy } from '../../support/tinyproxy';
import { until } from '../../support/until';
import { Workspace } from '../../support/workspace';

const hasOnly = (body, ...keys) => isDeepStrictEqual(Object.keys(body), keys);

/** The line that each service would show, or nothing if it would refuse the body. */
const SHOWN = {
  TEXT: (body) => hasOnly(body, 'text') && body.text,
  DISCORD: (body) => hasOnly(body, 'content') && body.content.length <= 2000 && body.content,
  TEAMS(body) {
    if (!hasOnly(body, 'type', 'attachments') || body.type !== 'message') return false;
    const [{ contentType, content }] = body.attachments;
    const isCard = contentType === 'application/vnd.microsoft.card.adaptive' && content.type === 'AdaptiveCard';
    return isCard && content.body[0].inlines[0].text;
  },
};

describeWithProxy('a chat service that only a proxy with a login can reach', () => {
  let work, proxy, client, identity;

  beforeAll(async () => {
    work = new Workspace();
    proxy = await startProxy(work, 'BasicAuth ann hunter2');
    const { cert, private: key } = await generate([{ name: 'commonName', value: 'chat.test' }], {
      keyType: 'ec',
      algorithm: 'sha256',
      extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'chat.test' }] }],
    });
    identity = { cert, key };
    work.write('chat.pem', cert);
    const through = `http://ann:hunter2@${proxy.address}`;
    Object.assign(work.env, { http_proxy: through, https_proxy: through, NODE_EXTRA_CA_CERTS: work.path('chat.pem') });
    client = connect((await work.serve()).address);
  });
  afterAll(async () => {
    await client.close();
    await work.close();
  });

  test.each([
    ['TEXT', 'https'],
    ['DISCORD', 'https'],
    ['TEAMS', 'http'],
  ])('takes the format %s over %s', async (format, scheme) => {
    const shown = [];
    function answer({ body }) {
      const line = SHOWN[format](JSON.parse(body));
      return line ? void shown.push(line) : [400];
    }
    using chat = await startLoopbackServer(answer, scheme === 'https' && identity);
    const notify = { url: `${scheme}://chat.test:${chat.port}/hook?key=k`, format };

    const { id } = await client.run({
      name: 'nightly',
      input: { text: 'id,name\n1,a\n2,b,c\n' },
      maxFailures: 1,
      notify,
    });

    await until('the service has shown a message', () => shown.length > 0);
    expect(shown).toEqual([`nightly COMPLETED: 1 of 2 rows succeeded, 1 rejected (run ${id}).`]);
    expect(chat.requests).toMatchObject([{ url: '/hook?key=k', headers: { 'content-type': 'application/json' } }]);
    expect(chat.requests[0].headers).not.toHaveProperty('proxy-authorization');
    const asked = scheme === 'https' ? `CONNECT chat.test:${chat.port}` : `POST ${notify.url}`;
    await until('the proxy has logged it', () => proxy.requests().includes(asked));
  });
});
