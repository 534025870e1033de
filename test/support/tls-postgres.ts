import { generate } from 'selfsigned';
import { query, startPostgres } from './postgres';

const RULES = `
  hostssl   all only_tls   127.0.0.1/32 scram-sha-256
  hostnossl all only_plain 127.0.0.1/32 trust
  hostssl   all certified  127.0.0.1/32 cert
  host      all odd        127.0.0.1/32 scram-sha-256
  host      all clear      127.0.0.1/32 password
  host      all rowcall    127.0.0.1/32 trust
`;
const USERS = `
  CREATE USER only_tls SUPERUSER PASSWORD 'secret';
  CREATE USER only_plain;
  CREATE USER certified;
  CREATE USER odd PASSWORD 'a#b?c+d/@';
  CREATE USER clear PASSWORD 'secret'`;

/** A certificate for the name that is its own root, and its key. */
export async function identity(name) {
  const { cert, private: key } = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: name }] }],
  });
  return { cert, key };
}

/** A PostgreSQL with a certificate for localhost, and a user for each way of getting in. */
export async function startTlsPostgres() {
  const [server, client] = await Promise.all(['localhost', 'certified'].map(identity));
  const postgres = await startPostgres({
    files: {
      'server.crt': server.cert,
      'server.key': server.key,
      'clients.crt': client.cert,
      'pg_hba.conf': RULES,
      'postgresql.auto.conf': "ssl = on\nssl_ca_file = 'clients.crt'\n",
    },
  });
  await query(postgres.url, USERS);
  const { port } = new URL(postgres.url);
  return { ...postgres, port, root: server.cert, client, [Symbol.dispose]: () => postgres.remove() };
}
