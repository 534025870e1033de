interface Endpoint {
  waitUntilReady(): Promise<unknown>;
  close(): Promise<void>;
}

/** A BullMQ queue or worker. One whose first connection fails never tries again, so this replaces it. */
export class Reopening<T extends Endpoint> {
  private current: T;
  private closed = false;

  constructor(private readonly open: () => T) {
    this.current = open();
  }

  /** If it throws, the next call gets a new one. */
  async ready(): Promise<T> {
    const endpoint = this.current;
    try {
      await endpoint.waitUntilReady();
      return endpoint;
    } catch (error) {
      if (endpoint === this.current && !this.closed) {
        this.current = this.open();
        endpoint.close().catch(() => {});
      }
      throw error;
    }
  }

  close(): Promise<void> {
    this.closed = true;
    return this.current.close();
  }
}
