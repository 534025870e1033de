import { MethodOptions_IdempotencyLevel } from '@bufbuild/protobuf/wkt';
import { type Client, Metadata, type MetadataValue } from '@grpc/grpc-js';
import type { GrpcCall } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { millis } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { BadValue, checkUpFront } from '../../mapping/bad-value';
import type { Scope } from '../../mapping/scope';
import type { Source } from '../../mapping/source';
import { checkCodes } from '../../targets/codes';
import { Connection } from '../../targets/connection';
import type { Answer, ReplyHeaders } from '../../targets/answer';
import { isIdempotent, type Protocol, type Rows, TOKEN_SHOWN, unreadableReply } from '../../targets/protocol';
import type { Key } from '../../targets/target';
import type { Peer } from './any-types';
import { batchLists } from './batch-lists';
import { addressOf, openClient } from './channel';
import { findMethod } from './find-method';
import { grpcCallError } from './grpc-errors';
import { GrpcPager } from './grpc-pager';
import { metadataKey, metadataValue } from './metadata';
import { ReplyDecoder } from './reply-decoder';
import { RequestEncoder } from './request-encoder';
import { mapRequest } from './request-mapping';
import { GRPC_CODES } from './status-kinds';
import { streamCall } from './stream-call';
import { type FailedCall, type ServedCall, unaryCall } from './unary-call';

interface GrpcRequest {
  message: Buffer;
  metadata: [key: string, value: MetadataValue][];
}

export class GrpcProtocol implements Protocol<GrpcRequest> {
  readonly mapping: FieldSource[];
  readonly warnings: string[];
  readonly replies: ReplyDecoder;
  readonly idempotent: boolean;
  readonly pager: GrpcPager<GrpcRequest> | undefined;
  private readonly streams: boolean;
  private readonly encoder: RequestEncoder;
  private readonly metadata: [key: string, source: Source][];
  private readonly address: string;
  private readonly connection: Connection<Client>;
  private readonly path: string;
  private readonly timeoutMs: number;
  private readonly tokenShown: string[];

  constructor(scope: Scope, call: GrpcCall, descriptorSet: Uint8Array) {
    checkCodes(scope.job, GRPC_CODES);
    const { method, registry } = findMethod(descriptorSet, call.method);
    this.idempotent = isIdempotent(
      scope.job,
      method.idempotency !== MethodOptions_IdempotencyLevel.IDEMPOTENCY_UNKNOWN,
    );
    this.streams = method.methodKind === 'server_streaming';
    if (this.streams && scope.job.batch)
      throw new InvalidError(`${call.method} streams its replies, so it cannot go with batch.`);
    this.pager = this.streams ? undefined : new GrpcPager(method, registry);
    this.path = `/${method.parent.typeName}/${method.name}`;
    this.address = addressOf(call, scope.variables);
    this.connection = new Connection(call.tls, 'grpc.tls', (context) => openClient(this.address, context));
    this.timeoutMs = millis(scope.job.timeout);
    this.tokenShown = scope.job.auth ? [TOKEN_SHOWN] : [];

    // Before the fields, so that a column which only the metadata uses is not taken for a stray one.
    this.metadata = Object.entries(call.metadata).map(([name, template]) => [
      metadataKey(name),
      scope.callTemplate(template, `grpc.metadata.${name}`),
    ]);
    for (const [key, source] of this.metadata) {
      if (source.isStatic) checkUpFront(() => metadataValue(key, source.text([]), BadValue));
    }

    const { items, results } = batchLists(scope.job.batch, method);
    const plan = mapRequest(scope, call, method.input, items);
    this.mapping = [...plan.own, ...plan.shared].map(({ field, source }) => ({ field, source: source.description }));
    if (plan.mask) this.mapping.push({ field: plan.mask.path.join('.'), source: 'the fields that the row fills' });
    this.warnings = plan.warnings;
    this.encoder = new RequestEncoder(scope, method.input, registry, plan, items);
    this.replies = new ReplyDecoder(method.output, registry, results);
  }

  build(rows: Rows): GrpcRequest {
    const metadata: GrpcRequest['metadata'] = [];
    for (const [key, source] of this.metadata) {
      const text = source.text(rows[0]!);
      if (text) metadata.push([key, metadataValue(key, text, BadValue)]);
    }
    return { message: this.encoder.encode(rows), metadata };
  }

  describe(rows: Rows): string {
    const metadata = this.metadata
      .filter(([, source]) => source.text(rows[0]!))
      .map(([key, source]) => `[${key}: ${source.shown(key, rows[0]!)}]`);
    return [this.address + this.path, ...this.tokenShown, ...metadata, this.encoder.describe(rows)].join(' ');
  }

  async send(request: GrpcRequest, key: Key, _?: AbortSignal, token?: string): Promise<Answer> {
    const metadata = new Metadata();
    metadata.set('idempotency-key', String(key));
    for (const [key, value] of request.metadata) metadata.set(key, value);
    if (token) metadata.set('authorization', `Bearer ${token}`);

    const { client } = this.connection;
    const call = [client.getChannel(), this.path, request.message, metadata, this.timeoutMs] as const;
    if (!this.streams) return await this.answerOf(await unaryCall(...call), { client, metadata });
    return { code: 'OK', reply: undefined, stream: this.answersOf(streamCall(...call), { client, metadata }) };
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async *answersOf(replies: AsyncIterable<ServedCall | FailedCall>, peer: Peer): AsyncGenerator<Answer> {
    for await (const reply of replies) yield this.answerOf(reply, peer);
  }

  private async answerOf(reply: ServedCall | FailedCall, peer: Peer): Promise<Answer> {
    const { address, timeoutMs, connection } = this;
    if (!('message' in reply)) {
      throw connection.failed(peer.client, grpcCallError(reply, { address, timeoutMs }));
    }
    try {
      const { reply: fields, results } = await this.replies.decode(reply.message, peer);
      return { code: 'OK', headers: () => headersOf(reply.metadata), reply: fields, results };
    } catch (error) {
      throw unreadableReply('INTERNAL', error);
    }
  }
}

/** As they were sent, so that binary values are base64. */
function headersOf(metadata: Metadata[]): ReplyHeaders {
  return Object.assign({}, ...metadata.map((each) => each.toHttp2Headers())) as ReplyHeaders;
}
