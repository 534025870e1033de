import { Job } from '#contracts/job';
import { replaceCertificateFiles } from './certificates';

test('only settings that name a file are replaced', async () => {
  const tls = { ca: 'roots.pem', cert: '-----BEGIN CERTIFICATE-----', key: '{secret:KEY}' };

  const job = await replaceCertificateFiles(Job.create({ grpc: { tls }, http: { tls: {} } }), (path) => `<${path}>`);

  expect(job.grpc.tls).toEqual({ ...tls, ca: '<roots.pem>' });
  expect(job.http.tls).toEqual({ ca: '', cert: '', key: '' });
});
