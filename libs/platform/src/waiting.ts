/** Lets loops sleep until something they look at may have changed. */
export class Bell {
  private sleepers: (() => void)[] = [];

  ring(): void {
    for (const wake of this.sleepers.splice(0)) wake();
  }

  /** Resolves at the next ring. */
  next(): Promise<void> {
    return new Promise((resolve) => this.sleepers.push(resolve));
  }

  async until(condition: () => boolean): Promise<void> {
    while (!condition()) await this.next();
  }

  async untilAtMost(ms: number, condition: () => boolean): Promise<void> {
    let overdue = false;
    using _ = setTimeout(() => {
      overdue = true;
      this.ring();
    }, ms);
    await this.until(() => overdue || condition());
  }
}

/** A queue that is read as an async iterable. It has no bound, so its writers must have one. */
export class Mailbox<T> implements AsyncIterable<T> {
  private readonly bell = new Bell();
  private readonly items: T[] = [];
  private ending?: { error?: unknown };

  push(item: T): void {
    if (this.ending) return;
    this.items.push(item);
    this.bell.ring();
  }

  /** The reader gets what was pushed before, and then the error if there is one. */
  end(error?: unknown): void {
    this.ending ??= { error };
    this.bell.ring();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    while (this.items.length > 0 || !this.ending) {
      if (this.items.length === 0) await this.bell.next();
      yield* this.items.splice(0);
    }
    if (this.ending.error) throw this.ending.error;
  }
}

/** Calls the listener when the signal aborts, or now if it has. Dispose of the result to stop listening. */
export function onAbort(signal: AbortSignal, listener: () => void): Disposable {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
}
