import { Job } from '#contracts/job';
import { maskUrl, presentable } from './credentials';

test.each([
  ['postgres://ann:p@ss@db/shop', 'postgres://ann:***@db/shop'],
  ['https://shop.example/?api_key=abc&page=2', 'https://shop.example/?api_key=***&page=2'],
  ['https://ann:{secret:PASSWORD}@shop.example/', 'https://ann:{secret:PASSWORD}@shop.example/'],
  ['http://shop.example:8080/users/ann@shop.example', 'http://shop.example:8080/users/ann@shop.example'],
])('%s is shown as %s', (url, shown) => {
  expect(maskUrl(url)).toBe(shown);
});

test('a job is shown without literal credentials or inline rows, and with its placeholders', () => {
  const job = Job.create({
    input: { text: 'hunter2' },
    parameters: { password: 'hunter2', region: 'EU' },
    variables: { apiKey: { value: 'hunter2' } },
    grpc: { metadata: { authorization: 'Bearer hunter2' }, tls: { key: '-----BEGIN PRIVATE KEY-----\nhunter2' } },
    http: { headers: { Cookie: 'hunter2', Authorization: 'Bearer {secret:TOKEN}' }, query: { token: 'hunter2' } },
  });

  const shown = presentable(job);

  expect(JSON.stringify(shown)).not.toContain('hunter2');
  expect([shown.parameters.region, shown.http.headers.Authorization]).toEqual(['EU', 'Bearer {secret:TOKEN}']);
});
