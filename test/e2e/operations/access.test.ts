import { createChannel, createClient } from 'nice-grpc';
import { symlinkSync } from 'node:fs';
import { generate } from 'selfsigned';
import { ExecutorServiceDefinition } from '#contracts/executor';
import { HealthDefinition } from '#health';
import { connect, Status } from '#sdk';
import { onBothStores } from '../../support/stores';
import { Workspace } from '../../support/workspace';

const JOB = { input: { text: 'id,name\n1,a\n' } };
const refusedWith = (code) => ({ code });

onBothStores((newStore) => {
  test('users, roles and tokens decide who may do what', async () => {
    await using work = new Workspace();
    const store = await newStore();
    const { address, stdout } = await work.serve(store);
    const metrics = `${/http:\S+/.exec(stdout)[0]}/metrics`;
    await using anonymous = connect(address);
    expect(await anonymous.users.whoAmI({})).toEqual({ name: 'service', role: 'OPERATOR' });

    await anonymous.users.createUser({ name: 'payroll', role: 'OPERATOR', password: 'pass:word' });
    await anonymous.users.createUser({ name: 'audit' });
    const made = (await work.rowcall('users', 'token', 'audit', '--json', store)).json;
    await using operator = connect(address, { user: 'payroll', password: 'pass:word' });
    await using viewer = connect(address, { token: made.token });
    const run = await operator.run(JOB);

    expect(await viewer.handle(run.id).describe()).toMatchObject({ state: 'COMPLETED' });
    for (const change of [
      () => viewer.run(JOB),
      () => viewer.upload([{ id: 1 }]),
      () => viewer.handle(run.id).cancel(),
      () => viewer.users.listUsers({}),
      () => viewer.users.createToken({ user: 'payroll' }),
      () => viewer.scheduler.watchRun({ id: run.id, hold: true })[Symbol.asyncIterator]().next(),
    ]) {
      await expect(change()).rejects.toMatchObject(refusedWith(Status.PERMISSION_DENIED));
    }

    await operator.users.deleteUser({ name: 'service' });
    await expect(anonymous.run(JOB)).rejects.toMatchObject(refusedWith(Status.UNAUTHENTICATED));
    expect((await fetch(metrics)).status).toBe(401);
    expect((await fetch(metrics, { headers: { authorization: `Bearer ${made.token}` } })).status).toBe(200);

    await operator.users.revokeToken({ id: made.id });
    await expect(viewer.users.whoAmI({})).rejects.toMatchObject(refusedWith(Status.UNAUTHENTICATED));
    await operator.users.updateUser({ name: 'payroll', password: 'another' });
    await expect(operator.users.whoAmI({})).rejects.toMatchObject(refusedWith(Status.UNAUTHENTICATED));
  });
});

test('health is open to all, and the inner services to no user', async () => {
  await using work = new Workspace();
  const channel = createChannel((await work.serve()).address);
  try {
    expect(await createClient(HealthDefinition, channel).check({})).toEqual({ status: 'SERVING' });
    await expect(createClient(ExecutorServiceDefinition, channel).getExecution({ id: 'x' })).rejects.toMatchObject(
      refusedWith(Status.UNAUTHENTICATED),
    );
  } finally {
    channel.close();
  }
});

test('a password is stored only as a hash, and the command logs in with it', async () => {
  await using work = new Workspace();
  const add = work.start('users', 'add', 'payroll', '--role', 'operator', '--password-stdin');
  add.child.stdin.end('correct horse\n');
  expect((await add.ended).code).toBe(0);
  expect(work.read('.rowcall/access.db')).not.toContain('correct horse');

  const { address } = await work.serve('--behind-tls-proxy');
  expect(await work.rowcall('runs', '--server', address)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('needs a token'),
  });
  Object.assign(work.env, { ROWCALL_USER: 'payroll', ROWCALL_PASSWORD: 'correct horse' });
  expect((await work.rowcall('runs', '--server', address)).code).toBe(0);
});

test('any address but loopback needs TLS, and split services a cluster token', async () => {
  await using work = new Workspace();
  expect(await work.rowcall('serve', '--port', '0', '--host', '0.0.0.0')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--tls-cert'),
  });
  expect(await work.rowcall('serve', '--port', '0', '--only', 'batch-processor')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('ROWCALL_CLUSTER_TOKEN'),
  });
});

test('services speak TLS to clients and to each other', async () => {
  await using work = new Workspace();
  const pem = await generate([{ name: 'commonName', value: 'localhost' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] }],
  });
  work.write('cert.pem', pem.cert);
  work.write('key.pem', pem.private);
  work.env.ROWCALL_CLUSTER_TOKEN = 'shared-secret';
  const tls = ['--tls-cert', 'cert.pem', '--tls-key', 'key.pem', '--tls-ca', 'cert.pem'];
  const named = ({ address }) => address.replace('127.0.0.1', 'localhost');
  const processor = await work.serve(tls, '--only', 'batch-processor');
  const front = await work.serve(tls, '--only', 'scheduler,executor', '--batch-processor', named(processor));

  await using secure = connect(named(front), { tls: { ca: pem.cert } });
  expect(await secure.run(JOB)).toMatchObject({ result: 'COMPLETED' });
  await using plain = connect(named(front), { reconnectTimeout: 0 });
  await expect(plain.run(JOB)).rejects.toMatchObject(refusedWith(Status.UNAVAILABLE));
});

test('paths stay under --files and out of the data folder', async () => {
  await using work = new Workspace();
  work.write('private.csv', 'id,name\n1,a\n');
  work.write('files/in.csv', 'id,name\n1,a\n');
  symlinkSync('..', work.path('files/up'));
  symlinkSync('../not-yet.csv', work.path('files/dangling.csv'));
  await using client = connect((await work.serve('--files', 'files', '--data', 'files/store')).address);

  for (const file of ['../private.csv', 'up/private.csv', work.path('private.csv')]) {
    await expect(client.run({ input: { file } })).rejects.toThrow('outside');
  }
  for (const file of ['../out.csv', 'up/out.csv', 'dangling.csv']) {
    await expect(client.run({ ...JOB, output: { file } })).rejects.toThrow('outside');
  }
  await expect(client.run({ input: { file: 'store/access.db' } })).rejects.toThrow('data folder');
  await expect(client.run({ ...JOB, rejects: { file: 'store/x.csv' } })).rejects.toThrow('data folder');
  expect(await client.run({ input: { file: 'in.csv' }, output: { file: 'out.csv' } })).toMatchObject({
    result: 'COMPLETED',
  });

  await using withoutFiles = connect((await work.serve()).address);
  await expect(withoutFiles.run({ input: { file: 'private.csv' } })).rejects.toThrow('no --files');
  await expect(withoutFiles.run({ ...JOB, output: { file: 'out.csv' } })).rejects.toThrow('no --files');
});
