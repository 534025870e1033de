/** The functions that a script may export, in the order of a batch's life. */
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
] as const;

export type Hook = (typeof HOOKS)[number];

export function isHook(name: string): name is Hook {
  return (HOOKS as readonly string[]).includes(name);
}
