import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Status } from '#sdk';
import { serveConsole } from '../../console/serve-console';
import { Workspace } from '../../support/workspace';

const NOBODY = 65_534;
const canSwitchUser = process.platform === 'linux' && process.getuid() === 0;

/** Asks both ports who it is, as the given system user. It needs no file, since that user may not read ours. */
const CLIENT = `
const [uid, address, url, authorization] = process.argv.slice(1);
process.setuid(Number(uid));
const headers = authorization ? { authorization } : {};
const session = require('node:http2').connect('http://' + address);
const path = '/rowcall.v1.UserService/WhoAmI';
const call = session.request({ ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers', ...headers });
const grpc = new Promise((resolve) => {
  for (const event of ['response', 'trailers']) call.on(event, (it) => 'grpc-status' in it && resolve(Number(it['grpc-status'])));
});
call.end(Buffer.alloc(5)).resume();
const statusOf = async (path, options) => (await fetch(url + path, { headers, ...options })).status;
Promise.all([grpc, statusOf('/metrics'), statusOf('/api/users/whoAmI', { method: 'POST', body: '{}' })]).then((all) => {
  console.log(JSON.stringify(all));
  process.exit();
});`;

const LET_IN = [Status.OK, 200, 200];
const KEPT_OUT = [Status.UNAUTHENTICATED, 401, 401];
const EMPTY_PASSWORD = `Basic ${Buffer.from('service:').toString('base64')}`;

(canSwitchUser ? describe : describe.skip)('a default server', () => {
  let work, server, url, rowcall;

  async function answersTo(uid, authorization = '', address = server.address) {
    const { stdout } = await promisify(execFile)(process.execPath, [
      '-e',
      CLIENT,
      String(uid),
      address,
      url,
      authorization,
    ]);
    return JSON.parse(stdout);
  }

  beforeAll(async () => {
    work = new Workspace();
    ({ server, url, rowcall } = await serveConsole(work));
  });
  afterAll(async () => {
    await rowcall.close();
    await work.close();
  });

  test.each(['', EMPTY_PASSWORD])('lets in only its own system user with "%s"', async (authorization) => {
    expect(await answersTo(0, authorization)).toEqual(LET_IN);
    expect(await answersTo(NOBODY, authorization)).toEqual(KEPT_OUT);
  });

  test('lets in another system user who has a token', async () => {
    const { token } = await rowcall.users.createToken({ user: 'service' });

    expect(await answersTo(NOBODY, `Bearer ${token}`)).toEqual(LET_IN);
  });
});
