import { connectivityState, type Channel } from '@grpc/grpc-js';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import {
  ClientError,
  createClientFactory,
  Metadata,
  Status,
  type Client,
  type ClientMiddleware,
  type TsProtoServiceDefinition,
} from 'nice-grpc';
import { BatchProcessorServiceDefinition, type BatchProcessorServiceClient } from '#contracts/batch_processor';
import { DatasetServiceDefinition, type DatasetServiceClient } from '#contracts/dataset';
import { ExecutorServiceDefinition, type ExecutorServiceClient } from '#contracts/executor';
import { FolderServiceDefinition, type FolderServiceClient } from '#contracts/folder';
import { LoadServiceDefinition, type LoadServiceClient } from '#contracts/load';
import { Config } from '../config';
import { UnavailableError } from '../errors';
import { GrpcServer } from './grpc-server';
import { openChannel, type PeerLink } from './peer-link';

/** Clients for the other services, which are reached over gRPC even when they are in this process. */
@Injectable()
export class Peers implements OnApplicationShutdown {
  private readonly channels = new Map<string, Channel>();
  private readonly clients = new Map<string, unknown>();
  private turn = 0;

  constructor(
    private readonly config: Config,
    private readonly server: GrpcServer,
  ) {}

  get executor(): ExecutorServiceClient {
    return this.client(ExecutorServiceDefinition, this.config.executor);
  }

  get datasets(): DatasetServiceClient {
    return this.client(DatasetServiceDefinition, this.config.executor);
  }

  get folders(): FolderServiceClient {
    return this.client(FolderServiceDefinition, this.config.executor);
  }

  /** Undefined if this process was not told where the scheduler is. */
  get scheduler(): PeerLink | undefined {
    const { scheduler, services } = this.config;
    const address = scheduler ?? (services.includes('scheduler') ? this.server.address : undefined);
    return address === undefined ? undefined : this.link(address);
  }

  get loads(): LoadServiceClient {
    return this.client(LoadServiceDefinition, this.config.executor);
  }

  /** Takes the batch-processors in turn, passing over those known to be down. */
  nextBatchProcessor(): BatchProcessorServiceClient {
    const all = this.config.batchProcessors ?? [this.server.address];
    const up = all.filter((at) => this.channel(at).getConnectivityState(true) !== connectivityState.TRANSIENT_FAILURE);
    const choices = up.length > 0 ? up : all;
    return this.client(BatchProcessorServiceDefinition, choices[this.turn++ % choices.length]);
  }

  /** For calls made in somebody else's name: the channel carries no cluster token. */
  channelTo(service: 'scheduler' | 'executor'): Channel {
    return this.channel((service === 'executor' && this.config.executor) || this.server.address);
  }

  onApplicationShutdown(): void {
    for (const channel of this.channels.values()) channel.close();
  }

  private client<Service extends TsProtoServiceDefinition>(
    service: Service,
    address = this.server.address,
  ): Client<Service> {
    const key = `${address}/${service.fullName}`;
    if (!this.clients.has(key)) {
      const factory = createClientFactory().use(asPeer(`The ${service.name} at ${address}`, this.config.clusterToken));
      this.clients.set(key, factory.create(service, this.channel(address)));
    }
    return this.clients.get(key) as Client<Service>;
  }

  private channel(address: string): Channel {
    if (!this.channels.has(address)) this.channels.set(address, openChannel(this.link(address)));
    return this.channels.get(address)!;
  }

  private link(address: string): PeerLink {
    const { tls, clusterToken } = this.config;
    // Our certificate names us as others reach us. What answers on our own port needs no proof.
    return { address, token: clusterToken, tls: tls && { ca: tls.ca, verify: address !== this.server.address } };
  }
}

/** Sends the cluster token. A peer that is down or refuses it is our outage, and no fault of whoever called us. */
function asPeer(name: string, token: string): ClientMiddleware {
  const metadata = Metadata({ authorization: `Bearer ${token}` });
  return async function* (call, options) {
    try {
      return yield* call.next(call.request, { ...options, metadata });
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      if (error.code === Status.UNAUTHENTICATED) throw new UnavailableError(`${name} has another cluster token.`);
      const down =
        error.code === Status.CANCELLED ||
        /No connection established|^Connection dropped|^Received RST/.test(error.details);
      throw down ? new UnavailableError(`${name} cannot be reached.`, { cause: error }) : error;
    }
  };
}
