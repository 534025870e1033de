import type { Type } from '@nestjs/common';
import { startApplication, type Application } from '#platform/application';
import type { Config, ServiceName } from '#platform/config';

const MODULES: Record<ServiceName, () => Promise<Type>> = {
  scheduler: async () => (await import('../../../scheduler/src/scheduler.module.js')).SchedulerModule,
  executor: async () => (await import('../../../executor/src/executor.module.js')).ExecutorModule,
  'batch-processor': async () =>
    (await import('../../../batch-processor/src/batch-processor.module.js')).BatchProcessorModule,
};

/** The one place where the services meet in code. A process loads only those that it runs. */
export async function startServices(config: Config, extras: Type[] = []): Promise<Application> {
  const services = await Promise.all(config.services.map((service) => MODULES[service]()));
  return startApplication(config, [...services, ...extras]);
}
