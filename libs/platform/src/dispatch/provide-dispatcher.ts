import type { Provider } from '@nestjs/common';
import { Config } from '../config';
import { Log } from '../log';
import { Metrics } from '../metrics';
import { Dispatcher } from './dispatcher';
import { PoolDispatcher } from './pool-dispatcher';

export const provideDispatcher: Provider = {
  provide: Dispatcher,
  inject: [Config, Log, Metrics],
  async useFactory(config: Config, log: Log, metrics: Metrics): Promise<Dispatcher> {
    const dispatcher = await dispatcherFor(config, log);
    metrics.queueDepth.readFrom(() => dispatcher.depths());
    return dispatcher;
  },
};

async function dispatcherFor({ store, owner }: Config, log: Log): Promise<Dispatcher> {
  if ('data' in store || owner) return new PoolDispatcher(log);
  const { BullMqDispatcher } = await import('./bullmq-dispatcher.js');
  return BullMqDispatcher.connect(store.database, log);
}
