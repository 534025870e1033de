import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { until } from './until';

const S3RVER = `new (require(${JSON.stringify(require.resolve('s3rver'))}))({
  address: '127.0.0.1', port: 0, silent: true, directory: 's3', configureBuckets: [{ name: 'lake' }],
}).run().then(({ port }) => console.log(String(port)))`;

/**
 * s3rver with the bucket `lake`, to which the workspace's commands are pointed. Requests pass through `intercept`,
 * which may wait, or answer them itself and return true. s3rver cannot abort an upload, so that is done here.
 */
export async function startS3(work) {
  const s3rver = work.spawn(process.execPath, '--eval', S3RVER);
  const port = await until('s3rver listens', () => Number(s3rver.stdout) || undefined);
  const aborted = new Set();
  const s3 = { intercept: (_request, _response) => false, requests: [] };

  const front = createServer(async (request, response) => {
    const { method, url, headers } = request;
    s3.requests.push(`${method} ${url}`);
    if (await s3.intercept(request, response)) return;
    const upload = new URL(url, 'http://127.0.0.1').searchParams.get('uploadId');
    if (aborted.has(upload)) return void response.writeHead(404).end('<Error><Code>NoSuchUpload</Code></Error>');
    if (upload && method === 'DELETE') {
      aborted.add(upload);
      return void response.writeHead(204).end();
    }
    const passed = forward({ host: '127.0.0.1', port, method, path: url, headers }, (answer) => {
      if (response.isLost) return void response.destroy();
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(passed).on('error', () => response.destroy());
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');

  const endpoint = `http://127.0.0.1:${front.address().port}`;
  Object.assign(work.env, {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: 'S3RVER',
    AWS_SECRET_ACCESS_KEY: 'S3RVER',
    AWS_REGION: 'us-east-1',
    AWS_PROFILE: undefined,
    AWS_SESSION_TOKEN: undefined,
    AWS_EC2_METADATA_DISABLED: 'true',
  });
  const direct = (key, options?) => fetch(`http://127.0.0.1:${port}/lake/${key}`, options);
  return Object.assign(s3, {
    put: async (key, body) => (await direct(key, { method: 'PUT', body })).text(),
    get: (key) => direct(key).then((answer) => (answer.ok ? answer.text() : undefined)),
    keys: async () => [...(await (await direct('')).text()).matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key),
    [Symbol.dispose]: () => front.close().closeAllConnections(),
  });
}
