import { Status } from 'nice-grpc';
import type { HealthCheckResponse_ServingStatus, HealthServiceImplementation } from '#health';
import { Refusal } from '../errors';
import type { Store } from '../store/store';
import { pause, within } from '../timing';

const WATCH_MS = 2000;
const PATIENCE_MS = 3000;

/** A process is healthy while its stores answer. */
export function health(services: string[], stores: Store[]): HealthServiceImplementation {
  async function statusOf(service: string): Promise<HealthCheckResponse_ServingStatus> {
    if (service !== '' && !services.includes(service)) return 'SERVICE_UNKNOWN';
    const answers = Promise.all(stores.map((store) => store.read((db) => db.query('SELECT 1'))));
    return (await within(PATIENCE_MS, answers, undefined)) ? 'SERVING' : 'NOT_SERVING';
  }

  return {
    async check({ service }) {
      const status = await statusOf(service);
      if (status === 'SERVICE_UNKNOWN') throw new Refusal(Status.NOT_FOUND, `This server has no ${service}.`);
      return { status };
    },
    async *watch({ service }, { signal }) {
      let last;
      do {
        const status = await statusOf(service);
        if (status !== last) yield { status };
        last = status;
      } while (await pause(WATCH_MS, signal));
    },
  };
}
