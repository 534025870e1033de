import { parse } from 'yaml';
import { parseCurl } from '../../services/console/web/new-run/curl';

const url = 'https://api.example.com/v1';

test.each([
  [`curl ${url}?a=1 | jq .`, { url: `${url}?a=1`, method: 'GET' }],
  [`$ curl -sSL -XDELETE "${url}/{id}"`, { url: `${url}/{id}`, method: 'DELETE' }],
  [
    `curl ${url} \\\n  -H "Authorization: Bearer $API_KEY" \\\r\n  -H 'X-Price: $5' -H 'Content-Length: 9'`,
    { url, method: 'GET', headers: { authorization: 'Bearer {secret:API_KEY}', 'x-price': '$5' } },
  ],
  [
    `curl ${url} -u sk_1: -d amount=20 -d "metadata[order]=a+b" --data-urlencode 'note=1+1=2'`,
    {
      url,
      method: 'POST',
      headers: { authorization: 'Basic c2tfMTo=' },
      encoding: 'FORM',
      body: { amount: '20', 'metadata[order]': 'a b', note: '1+1=2' },
    },
  ],
  [`curl -G ${url} -d q={name}`, { url, method: 'GET', query: { q: '{name}' } }],
  [
    String.raw`curl '${url}' -H 'content-type: application/json' --data-raw $'{"a":"it\'s {1} \u00e9","1":[true,null,"7"]}' --compressed`,
    { url, method: 'POST', body: { a: "it's {{1}} é", 1: [true, null, '7'] } },
  ],
  [
    `curl ${url} --json '{"query": "query ($id: ID!) { shop(id: $id) {name} }", "variables": {"id": "{id}"}}'`,
    { url, method: 'POST', graphql: { query: 'query ($id: ID!) { shop(id: $id) {name} }', variables: { id: '{id}' } } },
  ],
])('%s', (command, http) => {
  expect(parse(parseCurl(command))).toEqual(http);
});

test('a long number keeps its digits', () => {
  expect(parseCurl(`curl ${url} -d '{"id": 12345678901234567891}'`)).toContain('id: 12345678901234567891');
});

test.each([
  [`curl -k ${url}`, "curl's -k has no counterpart"],
  [`curl ${url} -d @body.json`, 'reads its body from @body.json'],
  [`curl ${url} -H 'Content-Type: text/xml' -d '<a/>'`, 'this one is text/xml'],
  [`curl ${url} -d '{"a": }'`, 'is not JSON'],
  [`curl ${url} -d a=1 -d a=2`, 'gives a twice'],
  [`curl '${url}`, 'never closed'],
  ['curl -s', 'has no URL'],
])('%s is refused', (command, message) => {
  expect(() => parseCurl(command)).toThrow(message);
});
