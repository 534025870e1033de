import { join } from 'node:path';
import { InvalidError } from '#platform/errors';
import { compileProto } from '#job/protos/compile';
import { FIXTURES } from '#job/protos/fixtures/oracle';
import { findMethod } from './find-method';

const orders = compileProto(join(FIXTURES, 'shop/v1/orders.proto'), []);

test.each(['shop.v1.Orders/Place', '/shop.v1.Orders/Place', 'shop.v1.Orders.Place'])('finds %s', (name) => {
  const { method, registry } = findMethod(orders, name);
  expect(method.name).toBe('Place');
  expect(registry.getMessage('billing.Invoice')).toBe(method.output);
});

test.each([
  ['Place', 'Write it as package.Service/Method.'],
  ['Orders/Place', 'no service "Orders". Its services: shop.v1.Orders.'],
  ['shop.v1.Orders/place', 'no method "place". Its methods: Place, Ping, Watch.'],
])('refuses %s and shows the way out', (name, message) => {
  expect(() => findMethod(orders, name)).toThrow(InvalidError);
  expect(() => findMethod(orders, name)).toThrow(message);
});

test('refuses bytes that are no descriptor set', () => {
  expect(() => findMethod(Buffer.from('syntax = "proto3";'), 'a.B/C')).toThrow('not a FileDescriptorSet');
});
