import type { Job, Tls } from '#contracts/job';

type Replace = (path: string) => string | Promise<string>;

/** The job with each TLS setting that names a file replaced. PEM text and secrets stay as they are. */
export async function replaceCertificateFiles(job: Job, replace: Replace): Promise<Job> {
  const value = async (setting: string): Promise<string> =>
    /^$|^\{secret:|-----BEGIN /.test(setting) ? setting : replace(setting);
  const inTls = async (tls: Tls | undefined): Promise<Tls | undefined> =>
    tls && { ca: await value(tls.ca), cert: await value(tls.cert), key: await value(tls.key) };
  const { grpc, http } = job;
  return {
    ...job,
    grpc: grpc && { ...grpc, tls: await inTls(grpc.tls) },
    http: http && { ...http, tls: await inTls(http.tls) },
  };
}
