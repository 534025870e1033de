import { Job } from '#contracts/job';
import { replaceCertificateFiles } from './certificates';

test.each(['grpc', 'http'])('only the settings of %s that name a file are replaced', async (kind) => {
  const tls = { ca: 'roots.pem', cert: '-----BEGIN CERTIFICATE-----', key: '{secret:KEY}' };
  const replaced = async (given) =>
    (await replaceCertificateFiles(Job.create({ [kind]: { tls: given } }), (path) => `<${path}>`))[kind].tls;

  expect(await replaced(tls)).toEqual({ ...tls, ca: '<roots.pem>' });
  expect(await replaced({})).toEqual({ ca: '', cert: '', key: '' });
});
