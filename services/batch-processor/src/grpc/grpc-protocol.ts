import { Client, connectivityState, Metadata, type MetadataValue } from '@grpc/grpc-js';
import type { GrpcCall } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { millis } from '#platform/durations';
import { messageOf } from '#platform/errors';
import type { Cell } from '#platform/rows/cell';
import { BadValue, checkUpFront } from '../mapping/bad-value';
import type { Scope } from '../mapping/scope';
import type { Source } from '../mapping/source';
import { checkCodes } from '../targets/codes';
import type { Answer, Protocol } from '../targets/protocol';
import { CallError } from '../targets/target';
import { channelFor } from './channel';
import { findMethod } from './find-method';
import { GRPC_CODES, grpcCallError } from './grpc-errors';
import { metadataKey, metadataValue } from './metadata';
import { ReplyDecoder } from './reply-decoder';
import { RequestEncoder } from './request-encoder';
import { RequestMapping } from './request-mapping';

interface GrpcRequest {
  message: Buffer;
  metadata: [key: string, value: MetadataValue][];
}

// Timers and the wall clock can disagree by this much about whether a deadline has come.
const CLOCK_SLACK_MS = 5;

const unchanged = (bytes: Buffer): Buffer => bytes;

export class GrpcProtocol implements Protocol<GrpcRequest> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly replies: ReplyDecoder;
  private readonly encoder: RequestEncoder;
  private readonly metadata: [key: string, source: Source][];
  private readonly channel: ReturnType<typeof channelFor>;
  private readonly path: string;
  private readonly timeoutMs: number;
  private client: Client | undefined;

  constructor(scope: Scope, call: GrpcCall, descriptorSet: Uint8Array) {
    checkCodes(scope.job, GRPC_CODES);
    const { method, registry } = findMethod(descriptorSet, call.method);
    this.path = `/${method.parent.typeName}/${method.name}`;
    this.channel = channelFor(call, scope.variables);
    this.timeoutMs = millis(scope.job.timeout);

    // Before the fields, so that a column which only the metadata uses is not taken for a stray one.
    this.metadata = Object.entries(call.metadata).map(([name, template]) => [
      metadataKey(name),
      scope.template(template, `grpc.metadata.${name}`),
    ]);
    for (const [key, source] of this.metadata) {
      if (source.isStatic) checkUpFront(() => metadataValue(key, source.text([]), BadValue));
    }

    const { assignments, warnings } = new RequestMapping(scope, method.input);
    this.mapping = assignments.map(({ field, source }) => ({ field, source: source.description }));
    this.warnings = warnings;
    this.encoder = new RequestEncoder(scope, method.input, registry, assignments);
    this.replies = new ReplyDecoder(method.output, registry);
  }

  build(cells: readonly Cell[]): GrpcRequest {
    const metadata: GrpcRequest['metadata'] = [];
    for (const [key, source] of this.metadata) {
      const text = source.text(cells);
      if (text) metadata.push([key, metadataValue(key, text, BadValue)]);
    }
    return { message: this.encoder.encode(cells), metadata };
  }

  describe(cells: readonly Cell[]): string {
    const metadata = this.metadata
      .filter(([, source]) => source.text(cells))
      .map(([key, source]) => `[${key}: ${source.shown(key, cells)}]`);
    return [this.channel.address + this.path, ...metadata, this.encoder.describe(cells)].join(' ');
  }

  async send(request: GrpcRequest, idempotencyKey: string): Promise<Answer> {
    const metadata = new Metadata();
    metadata.set('idempotency-key', idempotencyKey);
    for (const [key, value] of request.metadata) metadata.set(key, value);

    const reply = await this.call(request.message, metadata);
    try {
      return { code: 'OK', fields: this.replies.decode(reply) };
    } catch (error) {
      const message = `The call succeeded, but its reply cannot be read: ${messageOf(error)}`;
      throw new CallError('refused', 'INTERNAL', message, 'never');
    }
  }

  close(): Promise<void> {
    this.client?.close();
    return Promise.resolve();
  }

  private call(message: Buffer, metadata: Metadata): Promise<Buffer> {
    const { address, credentials, options } = this.channel;
    const { timeoutMs } = this;
    const client = (this.client ??= new Client(address, credentials, options));
    const deadline = Date.now() + timeoutMs;
    return new Promise((resolve, reject) => {
      client.makeUnaryRequest(this.path, unchanged, unchanged, message, metadata, { deadline }, (error, reply) => {
        if (!error) return resolve(reply ?? Buffer.alloc(0));
        const connected = client.getChannel().getConnectivityState(false) === connectivityState.READY;
        const pastDeadline = Date.now() >= deadline - CLOCK_SLACK_MS;
        reject(grpcCallError(error, { address, timeoutMs, pastDeadline, connected }));
      });
    });
  }
}
