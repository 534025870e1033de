import { InvalidError } from '#platform/errors';
import type { Location } from '../core/location';
import { addressOf, headOf, request, SCHEME } from './client';
import { abandonUpload, checkUpload, upload } from './upload';
import { openObject } from './open-object';

/** Amazon S3, and the stores that speak its protocol. */
export const s3: Location = {
  owns: (path) => path.startsWith(SCHEME),
  stat: async (path) => (await headOf(path))?.stat,
  open: openObject,
  checkWritable: checkUpload,
  write: upload,
  abandon: abandonUpload,

  resolve(path, { owner, buckets = [] }) {
    addressOf(path);
    const folders = buckets.map((bucket) => SCHEME + bucket.replace(SCHEME, '').replace(/\/*$/, '/'));
    if (owner || folders.some((folder) => path.startsWith(folder))) return path;
    throw new InvalidError(
      buckets.length > 0
        ? `${path} is outside what the server's --allow-bucket names.`
        : `${path}: this server has no --allow-bucket, so it reads and writes nothing in S3.`,
    );
  },

  async remove(path) {
    await request('write', path, (client) => client.deleteObject(addressOf(path)));
  },

  async list(folder, { recursive }) {
    const { Bucket, Key: Prefix } = addressOf(folder.replace(/\/?$/, '/'));
    const paths: string[] = [];
    let ContinuationToken: string | undefined;
    do {
      const query = { Bucket, Prefix, Delimiter: recursive ? undefined : '/', ContinuationToken };
      const page = await request('read', folder, (client) => client.listObjectsV2(query));
      for (const { Key } of page.Contents ?? []) if (!Key!.endsWith('/')) paths.push(`${SCHEME}${Bucket}/${Key}`);
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
    return paths;
  },
};
