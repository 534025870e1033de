import { createJiti } from 'jiti';
import type { HandlerModule } from '../loaded-handler';

/** Loads TypeScript or JavaScript, ESM or CommonJS. jiti keeps every statement on its line, so stacks need no map. */
export async function loadHandler(file: string): Promise<HandlerModule> {
  // jiti's cache would be in a folder that other users of the machine can write to.
  const jiti = createJiti(file, { fsCache: false, tsconfigPaths: true });
  const exported = await jiti.import<Record<string, unknown>>(file);
  // CommonJS that was compiled from ESM has its exports one level further down.
  const levels = [exported, Object(exported.default) as Record<string, unknown>];
  const functionAt = (name: string) => levels.map((level) => level[name]).find((it) => typeof it === 'function');
  const handle = functionAt('default') ?? exported;
  if (typeof handle !== 'function') throw new Error('Its default export is not a function');
  return { handle, setup: functionAt('setup'), teardown: functionAt('teardown') } as HandlerModule;
}
