// Stands in for the HTTP services of the recipes in docs/recipes. Run it with `node server.js [PORT]`.
const events = require('node:events');
const { createServer } = require('node:http');
const { text } = require('node:stream/consumers');

const TOKEN = 'practice-token';
const PAGE_SIZE = 2;

/** Each route takes the request and the id in its path, and returns the status and the reply. */
function routes() {
  const contacts = new Map(
    ['1', '2', '3', '4'].map((id) => [id, { phone: '+1 555 0100', title: 'Owner', plan: { seats: 1 } }]),
  );
  const invoiceCounts = { fern: 5, moss: 0, reed: 3 };
  const customers = ['ana@example.com', 'ben@example.com', 'cleo@example.com'];
  const happened = new Set();
  const isFirst = (event) => !happened.has(event) && happened.add(event);

  return {
    'POST /token': () => [200, { access_token: TOKEN, expires_in: 3600 }],

    'PATCH /contacts/(\\w+)'({ headers, body }, id) {
      if (headers.authorization !== `Bearer ${TOKEN}`) return [401, { error: 'Sign in first' }];
      if (!contacts.has(id)) return [404, { error: 'No such contact' }];
      if (id === '3' && isFirst('busy CRM')) return [429, { error: 'Slow down' }];
      return [200, Object.assign(contacts.get(id), JSON.parse(body))];
    },

    'POST /v1/chat/completions'({ body }) {
      const ticket = JSON.parse(body).messages.at(-1).content;
      const category = /invoice/i.test(ticket) ? 'billing' : /error/i.test(ticket) ? 'bug' : 'other';
      const chats = category === 'other' && isFirst('chatty model');
      const content = chats ? 'I would call this "other".' : JSON.stringify({ category });
      return [200, { choices: [{ message: { content } }], usage: { total_tokens: 50 } }];
    },

    'GET /accounts/(\\w+)/invoices'({ query }, account) {
      const count = invoiceCounts[account];
      const start = Number(query.get('cursor'));
      if (count === undefined) return [404, { error: 'No such account' }];
      if (account === 'reed' && start > 0 && isFirst('broken page')) return [500, { error: 'Database error' }];
      const all = Array.from({ length: count }, (_, at) => ({ id: `${account}-${at + 1}`, total: 100 * (at + 1) }));
      const end = start + PAGE_SIZE;
      return [200, { data: all.slice(start, end), next_cursor: end < count ? String(end) : null }];
    },

    'GET /v1/customers'({ query }) {
      const found = customers.filter((email) => email === query.get('email'));
      return [200, { data: found.map((email) => ({ id: `cus_${email.split('@')[0]}` })) }];
    },

    'POST /v1/customers/(\\w+)': (_, id) => [200, { id }],
  };
}

/** Listens on 127.0.0.1. Port 0 picks a free one. */
async function start(port = 0) {
  const table = Object.entries(routes());
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'http://localhost');
    const received = { headers: request.headers, query, body: await text(request) };
    const [status, reply] = answer(table, `${request.method} ${pathname}`, received);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
  await events.once(server.listen(port, '127.0.0.1'), 'listening');
  return { port: server.address().port, stop: () => server.close().closeAllConnections() };
}

function answer(table, line, request) {
  try {
    for (const [pattern, route] of table) {
      const match = new RegExp(`^${pattern}$`).exec(line);
      if (match) return route(request, match[1]);
    }
    return [404, { error: `Nothing answers ${line}` }];
  } catch (error) {
    return [400, { error: error.message }];
  }
}

module.exports = { start };

if (require.main === module) {
  void start(Number(process.argv[2] ?? 8099)).then(({ port }) => console.log(`Listening on 127.0.0.1:${port}`));
}
