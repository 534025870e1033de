import { status, type Client, type ClientDuplexStream, type Metadata, type StatusObject } from '@grpc/grpc-js';
import { decodeAnswer, encodeQuestion, type Answer, type Question } from './reflection-wire';

/** The server ended the stream, or could not be reached. */
export class StreamEnded extends Error {
  readonly code: status;

  constructor({ code, details }: StatusObject) {
    super(code === status.OK ? 'the server closed the stream without an answer' : details);
    this.code = code === status.OK ? status.UNKNOWN : code;
  }
}

/** One conversation with a reflection service. It keeps to one stream, so every answer comes from the same replica. */
export class ReflectionStream {
  private readonly stream: ClientDuplexStream<Question, Answer>;
  private readonly waiting: { resolve(answer: Answer): void; reject(error: Error): void }[] = [];
  private ended?: StreamEnded;

  constructor(client: Client, version: 'v1' | 'v1alpha', metadata: Metadata, deadline: number) {
    const path = `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`;
    this.stream = client.makeBidiStreamRequest(path, encodeQuestion, decodeAnswer, metadata, { deadline });
    this.stream.on('data', (answer: Answer) => this.waiting.shift()?.resolve(answer));
    this.stream.on('error', (error: StatusObject) => this.end(error));
    this.stream.on('status', (final: StatusObject) => this.end(final));
  }

  /** Answers come in the order of their questions, so several may be open at once. @throws StreamEnded */
  ask(kind: Question['kind'], subject: string): Promise<Answer> {
    if (this.ended) return Promise.reject(this.ended);
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      this.stream.write({ kind, subject });
    });
  }

  /** Ends politely: a cancelled stream shows up as an error in the server's log. */
  close(): void {
    this.stream.end();
  }

  private end(final: StatusObject): void {
    this.ended ??= new StreamEnded(final);
    for (const question of this.waiting.splice(0)) question.reject(this.ended);
  }
}
