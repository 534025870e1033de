/** The same items, each being made while the one before is in use. Leaving early waits for the one under way. */
export async function* oneAhead<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
  const iterator = items[Symbol.asyncIterator]();
  try {
    for (let next = await iterator.next(); !next.done;) {
      const coming = iterator.next();
      // Its failure is met below, and is not unhandled meanwhile.
      coming.catch(() => {});
      yield next.value;
      next = await coming;
    }
  } finally {
    await iterator.return?.();
  }
}
