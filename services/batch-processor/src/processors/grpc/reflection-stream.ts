import { status, type Client, type ClientDuplexStream, type Metadata, type StatusObject } from '@grpc/grpc-js';
import { decodeAnswer, encodeQuestion, type Answer, type Question } from './reflection-wire';

const HANG_UP_MS = 500;

type Version = 'v1' | 'v1alpha';

/** The server ended the stream, or could not be reached. */
export class StreamEnded extends Error {
  constructor(
    readonly code: status,
    details: string,
  ) {
    super(details);
  }
}

/** Holds a conversation in whichever version of reflection the server speaks. @throws StreamEnded */
export async function inEitherVersion<T>(
  client: Client,
  metadata: Metadata,
  deadline: number,
  converse: (stream: ReflectionStream) => Promise<T>,
): Promise<T> {
  async function attempt(version: Version): Promise<T> {
    const stream = new ReflectionStream(client, version, metadata, deadline);
    try {
      return await converse(stream);
    } finally {
      stream.close();
    }
  }
  try {
    return await attempt('v1');
  } catch (error) {
    // A proxy that has no route for v1 may answer UNAVAILABLE, where the server itself would say UNIMPLEMENTED.
    const mayBeOlder = error instanceof StreamEnded && [status.UNIMPLEMENTED, status.UNAVAILABLE].includes(error.code);
    if (!mayBeOlder) throw error;
    return attempt('v1alpha').catch((older: unknown) => {
      throw older instanceof StreamEnded && older.code === status.UNIMPLEMENTED ? error : older;
    });
  }
}

/** One conversation with a reflection service. It keeps to one stream, so every answer comes from the same replica. */
export class ReflectionStream {
  private readonly stream: ClientDuplexStream<Question, Answer>;
  private readonly waiting: { resolve(answer: Answer): void; reject(error: Error): void }[] = [];
  private ended?: StreamEnded;

  constructor(client: Client, version: Version, metadata: Metadata, deadline: number) {
    const path = `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`;
    this.stream = client.makeBidiStreamRequest(path, encodeQuestion, decodeAnswer, metadata, { deadline });
    this.stream.on('data', (answer: Answer) => this.waiting.shift()?.resolve(answer));
    this.stream.on('error', ({ code, details }: StatusObject) => this.end(code, details));
    this.stream.on('end', () => this.end(status.UNKNOWN, 'it closed the stream without an answer'));
  }

  /** Answers come in the order of their questions, so several may be open at once. @throws StreamEnded */
  ask(kind: Question['kind'], subject: string): Promise<Answer> {
    if (this.ended) return Promise.reject(this.ended);
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.stream.write({ kind, subject });
    });
  }

  /** A cancelled stream is an error in the server's log, so that is kept for a server that never hangs up. */
  close(): void {
    this.stream.end();
    setTimeout(() => this.stream.cancel(), HANG_UP_MS).unref();
  }

  private end(code: status, details: string): void {
    this.ended ??= new StreamEnded(code, details);
    for (const question of this.waiting.splice(0)) question.reject(this.ended);
  }
}
