import { stateCodec } from './state-codec';

const RULE = Object.freeze({ limit: 5 });
const { encode, decode } = stateCodec([RULE]);

test('everything that a state may hold comes back as it was', () => {
  const state = {
    totals: new Map([[{ region: 'EU' }, new Set([1, '1', new Date(5)])]]),
    numbers: [NaN, -Infinity, -0, 0.1 + 0.2, 2n ** 70n],
    nothing: [undefined, null, ''],
    gaps: Object.assign(Array(9), { 3: 1, 4: undefined }),
    named: Object.assign([1], { '-1': 2 }),
    lookalike: ['date', '5'],
  };
  expect(decode(encode(state))).toStrictEqual(state);
});

test('an object that appears twice stays one, also inside itself', () => {
  const customer = { since: new Date(0) };
  customer.self = customer;
  const { byId, latest, since } = decode(
    encode({ byId: new Map([[1, customer]]), latest: customer, since: customer.since }),
  );
  expect(byId.get(1)).toBe(latest);
  expect(latest.self).toBe(latest);
  expect(latest.since).toBe(since);
});

test('a constant stays itself, unless it is to be copied', () => {
  expect(decode(encode(new Map([[RULE, 1]]))).get(RULE)).toBe(1);
  expect(decode(encode(RULE, true))).not.toBe(RULE);
});

test('a key named __proto__ stays a key', () => {
  expect(Object.keys(decode(encode(JSON.parse('{"__proto__": {"a": 1}}'))))).toEqual(['__proto__']);
});

test('a value that would not come back is refused by name', () => {
  class Tally {}
  expect(() => encode({ sums: { north: new Tally() } })).toThrow('"north" holds an instance of Tally');
});
