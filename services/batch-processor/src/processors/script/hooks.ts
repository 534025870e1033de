/** The functions that a script may export, in the order of a segment's life and then of a training's. */
export const HOOKS = [
  'initialize',
  'beginBatch',
  'consume',
  'drain',
  'endBatch',
  'commit',
  'cancelBatch',
  'rollback',
  'deinitialize',
  'train',
  'endTraining',
] as const;

export type Hook = (typeof HOOKS)[number];

/** The hooks that are called around the rows. They take only `ctx`, and their result is ignored. */
export type LifecycleHook = Exclude<Hook, 'consume' | 'train' | 'endTraining'>;

/** The methods of `ctx` that only some hooks may call, with those hooks. */
export const HOOKS_OF_METHOD = {
  route: ['consume', 'drain'],
  reject: ['consume', 'train'],
  hintEndBatch: ['consume'],
  cancelBatch: ['beginBatch', 'consume', 'drain', 'endBatch'],
} satisfies Record<string, Hook[]>;

export function isHook(name: string): name is Hook {
  return (HOOKS as readonly string[]).includes(name);
}

/** The global that compiled scripts call with a receiver and an object literal, in place of the receiver's `route`. */
export const ROUTE_NEW_ROW = '__routeNewRow';
