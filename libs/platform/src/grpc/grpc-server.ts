import { Injectable, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { createServer, ServerCredentials, type Server } from 'nice-grpc';
import { HealthDefinition } from '#health';
import { Authenticator } from '../access/authenticator';
import { gate } from '../access/gate';
import { Config } from '../config';
import { InvalidError, messageOf } from '../errors';
import { Log } from '../log';
import { Store } from '../store/store';
import { AcceptedSockets } from './accepted-sockets';
import { CHANNEL_OPTIONS } from './channel-options';
import { Implements } from './grpc-service';
import { health } from './health';
import { errorsToStatuses } from './status';

/** Serves every `@GrpcService` of the application on one port. */
@Injectable()
export class GrpcServer implements OnModuleInit, BeforeApplicationShutdown {
  /** Where it listens, with the real port if the configured one was 0. */
  address = '';
  private port = 0;
  private readonly server: Server;
  private readonly sockets = new AcceptedSockets();

  constructor(
    private readonly config: Config,
    private readonly discovery: DiscoveryService,
    private readonly authenticator: Authenticator,
    log: Log,
  ) {
    this.server = createServer(CHANNEL_OPTIONS).use(errorsToStatuses(log));
  }

  async onModuleInit(): Promise<void> {
    const guarded = this.server.with(gate(this.authenticator, (peer) => this.sockets.find(this.port, peer)));
    const names: string[] = [HealthDefinition.fullName];
    for (const controller of this.discovery.getControllers()) {
      const definition = this.discovery.getMetadataByDecorator(Implements, controller);
      if (!definition) continue;
      guarded.add(definition, controller.instance);
      names.push(definition.fullName);
    }
    const providers = this.discovery.getProviders().map(({ instance }): unknown => instance);
    const stores = providers.filter((provider) => provider instanceof Store);
    this.server.add(HealthDefinition, health(names, stores));
    // Nobody browses a command's private socket, and it starts sooner without.
    if (!this.config.owner) (await import('./reflection.js')).addReflection(guarded, names);

    const { listen, tls } = this.config;
    const identity = tls && { cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) };
    const credentials = identity && ServerCredentials.createSsl(null, [identity]);
    if (!this.config.owner) this.sockets.start();
    this.port = await this.server.listen(listen, credentials).catch((error: unknown) => {
      this.sockets.stop();
      throw new InvalidError(`Cannot listen on ${listen}: ${messageOf(error)}`, { cause: error });
    });
    this.address = listen.replace(/:0$/, `:${this.port}`);
  }

  /** Tasks have drained by now. What is left are watchers, which reconnect. */
  beforeApplicationShutdown(): void {
    this.server.forceShutdown();
    this.sockets.stop();
  }
}
