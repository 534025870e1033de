import { Readable } from 'node:stream';
import { answerOf } from './replies';

test.each([
  ['a stream of Node', Readable.from([1])],
  ['a web stream', new Blob(['a']).stream()],
  ['a cursor', { async *[Symbol.asyncIterator]() {} }],
  ['an iterator', new Map([[1, 2]]).values()],
])('%s is no reply, since its items would be lost', (_, unread) => {
  expect(() => answerOf(unread, false)).toThrow('It holds a stream or an iterator');
  expect(() => answerOf({ items: unread }, false)).toThrow('It holds a stream or an iterator');
});

test('a promise or a Blob in a reply is named', () => {
  expect(() => answerOf({ user: Promise.resolve() }, false)).toThrow('It holds a Promise');
  expect(() => answerOf({ image: new Blob(['a']) }, false)).toThrow('It holds a Blob');
});

test('what is read from a fetch keeps its content', () => {
  const returned = { bytes: Uint8Array.of(1, 2, 3).buffer, headers: new Headers({ ETag: '7' }), next: 'page-2' };

  expect(answerOf(returned, false).reply).toEqual({ bytes: 'AQID', headers: { etag: '7' }, next: 'page-2' });
});
