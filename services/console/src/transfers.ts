import { ReadableStream } from 'node:stream/web';
import { Input } from '#contracts/job';
import type { Exchange } from './exchange';
import { encodeJson } from './requests';
import { sendJson, sendStream } from './responses';

/** The body is the file. The query has its `name`, the `settings` to read it with, and whether it holds `corrections`. */
export async function upload(query: URLSearchParams, { request, response, reach, signal }: Exchange): Promise<void> {
  const name = query.get('name') ?? undefined;
  const settings = Input.decode(encodeJson('rowcall.v1.Input', query.get('settings') ?? '{}'));
  const corrections = query.get('corrections') === 'true';
  // A file may be refused at its first line, and the browser reads no answer on a connection that was cut.
  const bytes = ReadableStream.from<Buffer>(request.iterator({ destroyOnReturn: false }));
  sendJson(response, await reach('executor').upload(bytes, { name, settings, corrections, signal }));
}

/** The form has the `dataset`, and a `fileName` whose ending picks the format. */
export async function download(form: URLSearchParams, { response, reach, signal }: Exchange): Promise<void> {
  const [dataset, fileName] = [form.get('dataset') ?? '', form.get('fileName') ?? 'rows.csv'];
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const { chunk } of reach('executor').datasets.download({ dataset, fileName }, { signal })) yield chunk;
  }
  const encoded = encodeURIComponent(fileName).replaceAll(/['()*]/g, '_');
  const headers = {
    'content-type': 'application/octet-stream',
    'content-disposition': `attachment; filename*=UTF-8''${encoded}`,
  };
  await sendStream(response, headers, chunks(), signal);
}
