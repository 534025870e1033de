import { AsyncResource } from 'node:async_hooks';

/**
 * Node's HTTP/2 client binds a function to an AsyncResource for each request, and Node's `bind` gives each such
 * function two deprecated accessors that nobody reads. Making them is a tenth of the cost of a gRPC call. This `bind`
 * leaves them out. It is only for rowcall's own worker threads, whose built-ins no other code shares.
 */
export function usePlainAsyncBind(): void {
  type Callback = (...args: unknown[]) => unknown;
  Object.assign(AsyncResource.prototype, {
    bind(this: AsyncResource, callback: Callback, thisArg?: unknown): Callback {
      const run = this.runInAsyncScope.bind(this);
      return function (this: unknown, ...args) {
        return run(callback, thisArg ?? this, ...args);
      };
    },
  });
}
