import { buffer } from 'node:stream/consumers';
import type { Readable } from 'node:stream';
import type { S3 } from '@aws-sdk/client-s3';
import { InvalidError } from '#platform/errors';
import type { OpenFile } from '../core/location';
import { addressOf, headOf, ignoreStatus, request } from './client';

/** A request takes far longer than a read from disk, so a short read fetches this much and keeps the rest. */
const READ_AHEAD_BYTES = 8 * 1024 * 1024;

/** Every read is of the version that the object had when it was opened, or is refused. */
export async function openObject(path: string, name = path): Promise<OpenFile> {
  const head = await headOf(path);
  if (!head) throw await whyMissing(path, name);
  const { stat, etag } = head;
  const changed = () =>
    new InvalidError(`${name}: the object changed while it was being read. Try again once it is completely written.`);
  let fetched = { start: 0, bytes: Buffer.alloc(0) };

  const fetchRange = (start: number, end: number) =>
    request('read', name, async (client) => {
      const range = { ...addressOf(path), Range: `bytes=${start}-${end - 1}`, IfMatch: etag };
      const answer = await client.getObject(range).catch(ignoreStatus(404, 412, 416));
      const bytes = answer && (await buffer(answer.Body as Readable));
      // Not every store honours If-Match.
      if (!bytes || answer.ETag !== etag) throw changed();
      if (bytes.length !== end - start)
        throw new Error(`the store sent ${bytes.length} bytes for a range of ${end - start}`);
      return { start, bytes };
    });

  return {
    name,
    async stat() {
      if ((await headOf(path))?.etag !== etag) throw changed();
      return stat;
    },
    async read(position, length) {
      const end = Math.min(position + length, stat.size);
      if (position >= end) return Buffer.alloc(0);
      const isAtHand = position >= fetched.start && end <= fetched.start + fetched.bytes.length;
      const range = isAtHand
        ? fetched
        : (fetched = await fetchRange(position, Math.min(stat.size, Math.max(end, position + READ_AHEAD_BYTES))));
      // A copy, so that a short read does not keep the whole range in memory.
      return Buffer.from(range.bytes.subarray(position - range.start, end - range.start));
    },
    async [Symbol.asyncDispose]() {},
  };
}

/** An answer to HEAD has no body to say whether the object or its bucket is missing. One to GET has. */
async function whyMissing(path: string, name: string): Promise<InvalidError> {
  const address = addressOf(path);
  if (/(^|\/)$/.test(address.Key))
    return new InvalidError(`Cannot read ${name}: it is a folder. Name an object, or a pattern such as *.csv.`);
  const ask = (client: S3) =>
    client.getObject({ ...address, Range: 'bytes=0-0' }).catch((error: Error) => {
      if (error.name !== 'NoSuchKey') throw error;
    });
  await request('read', name, ask);
  return new InvalidError(`Cannot read ${name}: there is no such object.`);
}
