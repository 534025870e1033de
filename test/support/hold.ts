import { until } from './until';

/** Keeps the target from answering the calls that `matches` picks, until `release`. */
export function holdCalls(target, matches = (_call) => true) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const calls = [];
  target.before = (call) => {
    if (!matches(call)) return undefined;
    calls.push(call);
    return released;
  };
  return {
    calls,
    release,
    reached: (count) => until(`${count} calls are held`, () => calls.length >= count),
    [Symbol.dispose]: release,
  };
}
