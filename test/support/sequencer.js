const { default: Sequencer } = require('@jest/test-sequencer');

/** Small files that take a minute or more. Jest would start them last, and the other workers would wait for them. */
const SLOW = /(releases\/upgrade|chaos\/crashes|docs\/recipes)\.test\.ts$/;

module.exports = class extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).toSorted((a, b) => SLOW.test(b.path) - SLOW.test(a.path));
  }
};
