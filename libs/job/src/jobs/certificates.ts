import type { Job } from '#contracts/job';
import { kindOf } from '../kinds/kinds';

type Replace = (path: string) => string | Promise<string>;

/** The job with each TLS setting that names a file replaced. PEM text and secrets stay as they are. */
export async function replaceCertificateFiles(job: Job, replace: Replace): Promise<Job> {
  const value = async (setting: string): Promise<string> =>
    /^$|^\{secret:|-----BEGIN /.test(setting) ? setting : replace(setting);
  const kind = kindOf(job);
  const { tls } = kind.sent();
  if (!tls) return job;
  return kind.withSent({ tls: { ca: await value(tls.ca), cert: await value(tls.cert), key: await value(tls.key) } });
}
