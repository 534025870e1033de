const { AsyncLocalStorage } = require('node:async_hooks');
const { TestEnvironment } = require('jest-environment-node');

/**
 * Playwright and Koa leave an AsyncLocalStorage enabled. Each one slows every promise of the worker's later test files,
 * so they are disabled when their own file ends.
 */
module.exports = class extends TestEnvironment {
  #storages = new Set();
  #run = Object.getOwnPropertyDescriptor(AsyncLocalStorage.prototype, 'run').value;

  async setup() {
    await super.setup();
    const [storages, run] = [this.#storages, this.#run];
    AsyncLocalStorage.prototype.run = function (...args) {
      storages.add(this);
      return run.apply(this, args);
    };
  }

  async teardown() {
    AsyncLocalStorage.prototype.run = this.#run;
    for (const storage of this.#storages) storage.disable();
    await super.teardown();
  }
};
