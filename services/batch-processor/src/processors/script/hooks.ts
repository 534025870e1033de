/** The functions that a script may export, in the order of a batch's life and then of a training's. */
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

/** Those that take nothing but `ctx`, and whose result means nothing. */
export type BatchHook = Exclude<Hook, 'consume' | 'train' | 'endTraining'>;

/** Where those methods of `ctx` work that do not work everywhere. */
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
