import 'reflect-metadata';
import { Module, type DynamicModule, type Type } from '@nestjs/common';
import { DiscoveryModule, NestFactory } from '@nestjs/core';
import { AccessModule } from './users/access.module';
import { Authenticator } from './access/authenticator';
import { Config } from './config';
import { GrpcServer } from './grpc/grpc-server';
import { Peers } from './grpc/peers';
import { HttpServer } from './http/http-server';
import { Log } from './log';
import { Metrics } from './metrics';
import { noteProcess } from './owner-process';
import { lockService } from './store/sole-server';

@Module({
  imports: [DiscoveryModule],
  providers: [Log, Metrics, Authenticator, GrpcServer, HttpServer, Peers],
  exports: [Log, Metrics, Authenticator, HttpServer, Peers],
})
class PlatformModule {}

@Module({})
class RootModule {}

export interface Application {
  address: string;
  httpUrl?: string;
  /** Lets calls in flight finish and commits them, then closes everything. */
  close: () => Promise<void>;
}

/** Starts the given service modules in this process, on one port. */
export async function startApplication(config: Config, services: Type[]): Promise<Application> {
  const { store, owner } = config;
  const stateful = config.services.filter((service) => service !== 'batch-processor');
  const unlocks: (() => void)[] = [];
  if ('data' in store && !owner) for (const service of stateful) unlocks.push(await lockService(store.data, service));

  const platform: DynamicModule = {
    module: PlatformModule,
    providers: [{ provide: Config, useValue: config }],
    exports: [Config],
  };
  // A command needs users only to manage them, for which it starts no service.
  const needsUsers = owner ? services.length === 0 : stateful.length > 0;
  const modules = needsUsers ? [AccessModule, ...services] : services;
  const root = { module: RootModule, imports: modules.map((module) => ({ module, imports: [platform] })) };
  const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
  if (owner) unlocks.push(noteProcess(owner));
  return {
    address: app.get(GrpcServer).address,
    httpUrl: app.get(HttpServer).url,
    async close() {
      app.get(Log).info('shutting down once calls in flight are committed');
      await app.close();
      for (const unlock of unlocks) unlock();
    },
  };
}
