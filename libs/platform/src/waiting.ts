/** Lets loops sleep until something they look at may have changed. */
export class Wakeup {
  private sleepers: (() => void)[] = [];

  wake(): void {
    for (const resume of this.sleepers.splice(0)) resume();
  }

  /** Resolves at the next `wake`. */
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
      this.wake();
    }, ms);
    await this.until(() => overdue || condition());
  }
}

/** A queue that is read as an async iterable. It has no bound, so its writers must have one. */
export class Mailbox<T> implements AsyncIterable<T> {
  private readonly changed = new Wakeup();
  private readonly items: T[] = [];
  private ending?: { error?: unknown };

  push(item: T): void {
    if (this.ending) return;
    this.items.push(item);
    this.changed.wake();
  }

  /** The reader gets what was pushed before, and then the error if there is one. */
  end(error?: unknown): void {
    this.ending ??= { error };
    this.changed.wake();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T> {
    while (this.items.length > 0 || !this.ending) {
      if (this.items.length === 0) await this.changed.next();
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
