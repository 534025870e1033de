import { transition } from './transitions';

const running = { state: 'RUNNING', ending: null, stopCause: 'UNSPECIFIED', outage: false, message: '' };
const after = (...events) => events.reduce((status, event) => ({ ...status, ...transition(status, event) }), running);

const cancel = { type: 'stop', cause: 'CANCEL' };
const pause = { type: 'stop', cause: 'PAUSE' };
const fail = { type: 'fail', message: 'Bad.' };
const doubt = { type: 'fail', message: 'In doubt.', outage: true, overPause: true };
const abandoned = { type: 'abandoned' };
const completed = { type: 'delivered', verdict: { state: 'COMPLETED', message: '' } };
const undeliverable = { type: 'undeliverable', message: 'It died.' };

test.each([
  [[cancel], { state: 'STOPPING', ending: 'STOPPED', stopCause: 'CANCEL', message: 'It was cancelled.' }],
  [[{ ...cancel, message: 'Enough.' }], { message: 'Enough.' }],
  [[fail], { state: 'STOPPING', ending: 'FAILED', message: 'Bad.', outage: false }],
  [[doubt], { ending: 'FAILED', outage: true }],
  [[fail, cancel], { ending: 'FAILED', stopCause: 'UNSPECIFIED', message: 'Bad.' }],
  [[fail, doubt], { message: 'Bad.', outage: false }],
  [[cancel, doubt], { ending: 'STOPPED', stopCause: 'CANCEL', outage: false }],
  [[pause, fail], { ending: 'STOPPED', stopCause: 'PAUSE' }],
  [[pause, doubt], { ending: 'FAILED', stopCause: 'UNSPECIFIED', message: 'In doubt.' }],
  [[cancel, abandoned], { state: 'STOPPED' }],
  [[fail, abandoned], { state: 'FAILED' }],
  [[completed], { state: 'COMPLETED' }],
  [[completed, fail, cancel, abandoned, undeliverable], { state: 'COMPLETED', ending: null, message: '' }],
  [[undeliverable], { state: 'FAILED', message: 'It died.' }],
  [[fail, undeliverable], { state: 'FAILED', message: 'Bad. It died.' }],
])('after %j', (events, expected) => {
  expect(after(...events)).toMatchObject(expected);
});
