import type { CompletedPart } from '@aws-sdk/client-s3';
import { ignoreInvalid, InvalidError } from '#platform/errors';
import { newId } from '#platform/ids';
import type { Location } from '../core/location';
import { addressOf, headOf, ignoreStatus, request } from './client';

const PART_BYTES = 8 * 1024 * 1024;
/** An upload has at most 10,000 parts, so they grow after each this many. */
const PARTS_OF_ONE_SIZE = 500;

/**
 * The draft is a multipart upload, which nobody sees until it is completed and which anybody can abort. A draft with a
 * tag leaves its upload's id in a hidden object, where the next owner finds it.
 */
export const upload: Location['write'] = async (path, bytes, { tag, approve } = {}) => {
  const mark = newId();
  const UploadId = await begin(path, { 'rowcall-upload': mark });
  const draft = { ...addressOf(path), UploadId };
  try {
    if (tag) await request('write', path, (client) => client.putObject({ ...noteOf(path, tag), Body: UploadId }));
    const Parts: CompletedPart[] = [];
    for await (const Body of partsOf(bytes)) {
      const PartNumber = Parts.length + 1;
      const { ETag } = await request('write', path, (client) => client.uploadPart({ ...draft, PartNumber, Body }));
      Parts.push({ PartNumber, ETag });
    }
    await approve?.();
    await request('write', path, (client) =>
      client.completeMultipartUpload({ ...draft, MultipartUpload: { Parts } }).catch(async (error: unknown) => {
        // The store may have completed it, and only the answer been lost.
        if ((await headOf(path))?.metadata?.['rowcall-upload'] !== mark) throw error;
      }),
    );
  } catch (error) {
    await abort(path, UploadId).catch(ignoreInvalid);
    throw error;
  } finally {
    if (tag) await removeNote(path, tag);
  }
};

export async function abandonUpload(path: string, tag: string): Promise<void> {
  const uploadId = await request('write', path, async (client) => {
    const note = await client.getObject(noteOf(path, tag)).catch(ignoreStatus(404));
    return note?.Body?.transformToString();
  });
  if (!uploadId) return;
  await abort(path, uploadId);
  await removeNote(path, tag);
}

export async function checkUpload(path: string): Promise<void> {
  if (/(^|\/)$/.test(addressOf(path).Key)) throw new InvalidError(`Cannot write ${path}: it is a folder.`);
  await abort(path, await begin(path));
}

async function begin(path: string, Metadata?: Record<string, string>): Promise<string> {
  return (await request('write', path, (client) => client.createMultipartUpload({ ...addressOf(path), Metadata })))
    .UploadId!;
}

/** The upload may be gone already, and some stores cannot abort one. */
async function abort(path: string, UploadId: string): Promise<void> {
  await request('write', path, (client) =>
    client.abortMultipartUpload({ ...addressOf(path), UploadId }).catch(ignoreStatus(404, 405, 501)),
  );
}

function noteOf(path: string, tag: string) {
  return addressOf(path.replace(/[^/]*$/, (name) => `.${name}.${tag}.tmp`));
}

/** A note that is left behind does no harm, so a policy that forbids deleting is no error. */
async function removeNote(path: string, tag: string): Promise<void> {
  await request('write', path, (client) => client.deleteObject(noteOf(path, tag))).catch(ignoreInvalid);
}

/** At least one, even for no bytes. */
async function* partsOf(bytes: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  const chunks: Uint8Array[] = [];
  let [size, parts] = [0, 0];
  for await (const chunk of bytes) {
    chunks.push(chunk);
    size += chunk.length;
    if (size < PART_BYTES * Math.ceil((parts + 1) / PARTS_OF_ONE_SIZE)) continue;
    yield Buffer.concat(chunks.splice(0));
    [size, parts] = [0, parts + 1];
  }
  if (size > 0 || parts === 0) yield Buffer.concat(chunks);
}
