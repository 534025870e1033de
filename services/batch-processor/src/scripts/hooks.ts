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

export function isHook(name: string): name is Hook {
  return (HOOKS as readonly string[]).includes(name);
}
