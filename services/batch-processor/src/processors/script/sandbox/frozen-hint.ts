const FROZEN = /TypeError: (.* is read-only|object is not extensible|could not delete property)$/;

/** The engine's complaint about a change to a frozen value says neither why it is frozen nor what to do. */
export function withFrozenHint(message: string): string {
  if (!FROZEN.test(message)) return message;
  return `${message}. Constants are frozen, so keep what changes in ctx.state, or declare it with let`;
}
