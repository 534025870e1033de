import { Job } from '#contracts/job';
import { maskTemplate, maskUrlLiterals, possibleCredentials } from './literals';

test.each([
  [
    'https://shop.example/v1/customers/{id}?code=abc&q={name}',
    'https://shop.example/v1/customers/{id}?code=***&q={name}',
  ],
  ['https://hooks.example/services/T024BE7LD/x9Kq2mPz', 'https://hooks.example/services/***/***'],
  ['https://sk_live:@shop.example:8443/?abc==', 'https://***@shop.example:8443/?***'],
  ['{base}/orders?t={secret:T}', '{base}/orders?t={secret:T}'],
  ['ann:pw@proxy:3128', '***@proxy:3128'],
  ['', ''],
])('a viewer sees the URL %s as %s', (url, shown) => {
  expect(maskUrlLiterals(url)).toBe(shown);
});

test.each([
  ['Bearer abc', 'Bearer ***'],
  ['{Street}, {City}', '{Street}, {City}'],
  ['abc{id}def', '***{id}***'],
  ['{"key": "abc"}', '***'],
  ['{{abc}}', '***'],
])('a viewer sees the template %s as %s', (template, shown) => {
  expect(maskTemplate(template)).toBe(shown);
});

test('an error may repeat ordinary values, and nothing that could be a key', () => {
  const job = Job.create({
    parameters: { model: 'gpt-4o-mini-2024-07-18', account: 'a81f0c77d2e94b' },
    variables: { who: { value: 'swordfish' }, day: { value: '2026-01-31' } },
    http: {
      url: 'https://shop.example/customers?state=active&code=Zm9v1',
      headers: { 'x-client': 'Bearer {who}', accept: 'application/json' },
    },
  });

  expect(possibleCredentials(job).filter(Boolean).sort()).toEqual([
    'Zm9v1',
    'a81f0c77d2e94b',
    'state=active',
    'swordfish',
  ]);
});
