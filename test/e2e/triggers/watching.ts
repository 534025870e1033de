import { appendFileSync } from 'node:fs';
import { collect } from '../../support/collect';
import { until } from '../../support/until';

export const HEADER = 'id,name,amount\n';

export function rows(first, last = first) {
  return Array.from({ length: last - first + 1 }, (_, i) => `${first + i},Shop,1\n`).join('');
}

/** Applies a job that calls the target for the rows arriving in a folder of the same name. */
export async function watchFolder({ client, work, target }, name, { folder, ...settings } = {}) {
  work.write(`${name}/.keep`, '');
  const triggers = [{ folder: { path: name, pattern: '*.csv', settle: { nanos: 50e6 }, ...folder } }];
  await client.definitions.apply({ name, grpc: target.grpc, triggers, ...settings });
  const files = () => collect(client.definitions.files({ trigger: name }));
  const firings = () => collect(client.definitions.firings({ trigger: name }));
  return {
    files,
    firings,
    path: (file) => work.path(`${name}/${file}`),
    write: (file, content) => work.write(`${name}/${file}`, content),
    append: (file, content) => appendFileSync(work.path(`${name}/${file}`), content),
    becomes: (file, state) =>
      until(`${file} is ${state}`, async () =>
        (await files()).find((found) => found.path.endsWith(`/${file}`) && found.state === state),
      ),
    completes: (count) =>
      until(`${count} rows have completed`, async () => {
        const completed = (await firings()).filter(({ state }) => state === 'COMPLETED');
        return completed.reduce((sum, firing) => sum + firing.rows, 0) >= count;
      }),
  };
}
