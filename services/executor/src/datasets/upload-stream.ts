import { Status } from 'nice-grpc';
import type { OpenFile } from '#connectors/locations/core/location';
import { spool } from '#connectors/locations/disk/open-file';
import type { UploadRequest, UploadRequest_Open } from '#contracts/dataset';
import { InvalidError, Refusal } from '#platform/errors';

/** The messages of an upload. A cancelled stream can look like one that ended, so only `close` says that a file is whole. */
export class UploadStream {
  private readonly parts: AsyncIterator<UploadRequest>;
  private hasMore = false;

  constructor(requests: AsyncIterable<UploadRequest>) {
    this.parts = requests[Symbol.asyncIterator]();
  }

  async open(): Promise<UploadRequest_Open> {
    const first = await this.parts.next();
    if (first.done && this.hasMore) throw new Refusal(Status.DATA_LOSS, 'The upload ended before its last file.');
    const open = first.done ? undefined : first.value.open;
    if (!open?.name) throw new InvalidError('An upload starts with `open`, which names the file.');
    return open;
  }

  /** The bytes of the only file. */
  async *onlyFile(): AsyncGenerator<Buffer> {
    yield* this.chunks();
    if (this.hasMore) throw new InvalidError('An upload of several files needs `input_name` in its first `open`.');
  }

  /** The file that has been opened and those after it. Each is closed when the next is asked for. */
  async *files(first: string): AsyncGenerator<OpenFile> {
    for (let name = first; ; name = (await this.open()).name) {
      await using file = await spool(name, this.chunks());
      yield file;
      if (!this.hasMore) return;
    }
  }

  private async *chunks(): AsyncGenerator<Buffer> {
    let size = 0;
    for (let part; !(part = await this.parts.next()).done;) {
      const { chunk, close } = part.value;
      this.hasMore = close?.more ?? false;
      if (close?.size === size) return;
      if (close) throw new Refusal(Status.DATA_LOSS, `${close.size} bytes were sent, but ${size} arrived.`);
      if (!chunk) throw new InvalidError('An upload is one `open`, then chunks, then `close`.');
      size += chunk.length;
      yield chunk;
    }
    throw new Refusal(Status.DATA_LOSS, 'The upload ended without its closing message.');
  }
}
