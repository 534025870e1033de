import type { Input } from '#contracts/job';
import type { ReadJobFile, ReopenedRun } from '../../src/job-file-answers';
import { noteConnection } from './connection';
import { credentials } from './credentials';
import type { Dataset, Method, RequestOf, ResponseOf, Sent, Service } from './types';

export class ApiError extends Error {
  readonly time = Date.now();

  constructor(
    /** 0 if rowcall gave no answer, though a proxy may have. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The request was not at fault, and it may or may not have been carried out. */
export function isOutage(error: unknown): error is ApiError {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}

interface Options {
  signal?: AbortSignal;
  authorization?: string;
}

export async function call<S extends Service, M extends Method<S>>(
  service: S,
  method: M,
  request: RequestOf<S, M>,
  options?: Options,
): Promise<ResponseOf<S, M>> {
  return (await post(`/api/${service}/${method}`, JSON.stringify(request), options)).json().catch(unanswered);
}

/** The first message of a stream, if it has any. The rest is never sent. */
export async function firstOf<S extends Service, M extends Method<S>>(
  service: S,
  method: M,
  request: RequestOf<S, M>,
  options?: Options,
): Promise<ResponseOf<S, M> | undefined> {
  const { body } = await post(`/api/${service}/${method}`, JSON.stringify(request), options);
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  while (!text.includes('\n')) {
    const { done, value } = await reader.read();
    if (done) return undefined;
    text += value;
  }
  await reader.cancel();
  return JSON.parse(text.slice(0, text.indexOf('\n')));
}

interface JobFileAnswers {
  read: ReadJobFile;
  show: string;
  reopen: ReopenedRun;
}

/** `read` takes the text of a job file, and the others a run's id. */
export async function jobFile<Action extends keyof JobFileAnswers>(
  action: Action,
  body: string,
  options?: Options,
): Promise<JobFileAnswers[Action]> {
  return (await post(`/job-file/${action}`, body, options)).json();
}

/** A browser will not read a file that has been saved since it was chosen, and `fetch` would blame the network. */
export async function requireUnchanged(file: File): Promise<void> {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch (cause) {
    throw new Error(`${file.name} has changed or moved since you chose it. Choose it again.`, { cause });
  }
}

export async function upload(
  file: File,
  settings: Sent<Input>,
  { corrections = false, signal }: { corrections?: boolean; signal?: AbortSignal },
): Promise<Dataset> {
  await requireUnchanged(file);
  const query = new URLSearchParams({
    name: file.name,
    settings: JSON.stringify(settings),
    corrections: String(corrections),
  });
  return (await post(`/upload?${query}`, file, { signal })).json();
}

/** Begins a download and drops it, to learn whether the server would refuse it. */
export async function checkDownload(dataset: string, fileName: string): Promise<void> {
  await (await post('/download', new URLSearchParams({ dataset, fileName }))).body?.cancel();
}

async function post(path: string, body: BodyInit, options: Options = {}): Promise<Response> {
  const { signal, authorization = credentials.get() } = options;
  const headers: HeadersInit = authorization ? { authorization } : {};
  const response = await fetch(path, { method: 'POST', headers, body, signal }).catch(unanswered);
  if (response.ok) {
    noteConnection({ answeredAt: Date.now() });
    return response;
  }
  if (response.status === 401) noteConnection({ isRefused: true });
  // A proxy answers with a page of its own, or with nothing.
  const message = response.headers.get('content-type')?.startsWith('text/plain') && (await response.text());
  if (message) throw new ApiError(response.status, message);
  throw new ApiError(0, `The server cannot be reached: its proxy answered with HTTP ${response.status}.`);
}

function unanswered(): never {
  throw new ApiError(0, 'The server cannot be reached.');
}
