import { Channel, ChannelCredentials, connectivityState } from '@grpc/grpc-js';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import {
  createClient,
  Metadata,
  type Client,
  type CompatServiceDefinition,
  type DefaultCallOptions,
  type NormalizedServiceDefinition,
} from 'nice-grpc';
import { BatchProcessorServiceDefinition, type BatchProcessorServiceClient } from '#contracts/batch_processor';
import { DatasetServiceDefinition, type DatasetServiceClient } from '#contracts/dataset';
import { ExecutorServiceDefinition, type ExecutorServiceClient } from '#contracts/executor';
import { FolderServiceDefinition, type FolderServiceClient } from '#contracts/folder';
import { Config } from '../config';
import { CHANNEL_OPTIONS } from './channel-options';
import { GrpcServer } from './grpc-server';

// One name may stand for several machines.
const ROUND_ROBIN = { 'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }) };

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

  private client<Service extends CompatServiceDefinition & { fullName: string }>(
    service: Service,
    address = this.server.address,
  ): Client<Service> {
    const key = `${address}/${service.fullName}`;
    const metadata = Metadata({ authorization: `Bearer ${this.config.clusterToken}` });
    if (!this.clients.has(key))
      this.clients.set(
        key,
        createClient(service, this.channel(address), { '*': { metadata } } as DefaultCallOptions<
          NormalizedServiceDefinition<Service>
        >),
      );
    return this.clients.get(key) as Client<Service>;
  }

  private channel(address: string): Channel {
    let channel = this.channels.get(address);
    if (!channel) {
      channel = new Channel(this.target(address), this.credentials(address), { ...CHANNEL_OPTIONS, ...ROUND_ROBIN });
      this.channels.set(address, channel);
    }
    return channel;
  }

  /** A wildcard can be listened on, but not everywhere connected to. */
  private target(address: string): string {
    return address.replace(/^0\.0\.0\.0:/, '127.0.0.1:').replace(/^\[::]:/, '[::1]:');
  }

  private credentials(address: string): ChannelCredentials {
    const { tls } = this.config;
    if (!tls) return ChannelCredentials.createInsecure();
    // Our certificate names us as others reach us. What answers on our own port needs no proof.
    const rejectUnauthorized = address !== this.server.address;
    return ChannelCredentials.createSsl(tls.ca ? Buffer.from(tls.ca) : null, null, null, { rejectUnauthorized });
  }
}
