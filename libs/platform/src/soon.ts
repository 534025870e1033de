/**
 * A value, or a promise of it. Promises would cost a quick handler several times its own work, so the code that runs
 * for every row makes none unless something is waited for.
 */
export type Soon<T> = T | Promise<T>;

/** Like `then`, but a value that is there already is used at once. */
export function andThen<T, R>(value: Soon<T>, use: (value: T) => Soon<R>): Soon<R> {
  return value instanceof Promise ? value.then(use) : use(value);
}

/** Like `catch`, for work that may also throw at once. */
export function orElse<T>(work: () => Soon<T>, recover: (error: unknown) => T): Soon<T> {
  try {
    const value = work();
    return value instanceof Promise ? value.catch(recover) : value;
  } catch (error) {
    return recover(error);
  }
}
