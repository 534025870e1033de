import { isUtf8 } from 'node:buffer';
import { brotliDecompressSync, unzipSync } from 'node:zlib';
import { markedEncoding } from '#platform/files/byte-order-marks';
import { MAX_REPLY_BYTES } from '../../targets/protocol';
import type { Response } from '../../network/response';

const TEXT_TYPES = /^text\/|[/+](json|xml|yaml|javascript|x-ndjson|x-www-form-urlencoded)$/;
const BINARY_TYPES = /^(image|audio|video|font)\/|^application\/(octet-stream|pdf|g?zip|(x-)?protobuf)$/;

/** The content type without its parameters, in lower case. */
export function mediaTypeOf({ headers }: Response): string {
  return /^[^;,\s]*/.exec(String(headers['content-type'] ?? ''))![0].toLowerCase();
}

/** @throws Error if the body is too large, or is not packed as its headers say. */
export function bodyBytes({ headers, body }: Response): Buffer {
  if (!body) throw new Error(`It is larger than ${MAX_REPLY_BYTES / 2 ** 20} MB.`);
  if (body.length === 0) return body;
  const limit = { maxOutputLength: MAX_REPLY_BYTES };
  const packing = String(headers['content-encoding']).toLowerCase();
  if (['gzip', 'x-gzip', 'deflate'].includes(packing)) return unzipSync(body, limit);
  return packing === 'br' ? brotliDecompressSync(body, limit) : body;
}

/** The media type decides where it can, so that all the replies of a job come out alike. */
export function isBinary(response: Response, bytes: Buffer): boolean {
  const type = mediaTypeOf(response);
  if (TEXT_TYPES.test(type)) return false;
  if (BINARY_TYPES.test(type)) return true;
  return encodingOf(response, bytes) === 'utf-8' && (!isUtf8(bytes) || bytes.includes(0));
}

/** @throws Error if the bytes are not valid in the response's encoding. */
export function decodeText(response: Response, bytes: Buffer): string {
  const encoding = encodingOf(response, bytes);
  if (encoding === 'utf-8' && isUtf8(bytes)) return bytes.toString().replace(/^\uFEFF/, '');
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    // Without `stream`, Node 20 reads windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch (cause) {
    throw new Error(`Its bytes are not valid ${decoder.encoding}, and its content-type names no other charset.`, {
      cause,
    });
  }
}

/** The body of a response that is no success, for its error. */
export function errorText(response: Response): string {
  let bytes: Buffer = Buffer.of();
  try {
    bytes = bodyBytes(response);
    return decodeText(response, bytes);
  } catch {
    return bytes
      .toString('latin1')
      .replaceAll(/[^\t-\r -~]/g, (byte) => `\\x${Buffer.from(byte, 'latin1').toString('hex')}`);
  }
}

function encodingOf({ headers }: Response, bytes: Buffer): string {
  const charset = /charset="?(?!utf-?8|binary)([\w-]+)/i.exec(String(headers['content-type']))?.[1];
  return markedEncoding(bytes.toString('latin1', 0, 3)) ?? charset ?? 'utf-8';
}
