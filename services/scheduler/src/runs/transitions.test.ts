import { transition } from './transitions';

const NOW = 1000;
const pause = (until = null) => ({ type: 'pause', by: 'ops', until });
const resume = { type: 'resume' };
const cancel = { type: 'cancel', by: 'ops' };
const lostCaller = { type: 'stop', cause: 'LOST_CALLER' };
const ended = (state, more) => ({ type: 'executionEnded', execution: { state, message: 'why', ...more } });
const halted = ended('STOPPED', { stopCause: 'PAUSE' });
const planned = { type: 'resumptionPlanned', plan: {} };
const settled = (from, state) => ({ type: 'nodesSettled', from, outcome: { state } });
const redriven = (state) => ({ type: 'nodeRedriven', outcome: { state } });
const over = { plan: null, endedAt: NOW };

test.each([
  ['RUNNING', pause(5), { state: 'PAUSING', pausedBy: 'ops', pausedUntil: 5 }],
  ['PAUSED', pause(5), { pausedUntil: 5 }],
  ['PAUSING', resume, { state: 'RUNNING', pausedUntil: null }],
  ['PAUSED', resume, { state: 'RUNNING' }],
  ['RUNNING', cancel, { state: 'STOPPING', stopCause: 'CANCEL', cancelledBy: 'ops' }],
  ['PAUSED', cancel, { state: 'STOPPING', message: 'It was cancelled by ops.' }],
  [
    'RUNNING',
    { ...cancel, by: 'service' },
    { state: 'STOPPING', message: 'It was cancelled.', cancelledBy: 'service' },
  ],
  ['PAUSING', lostCaller, { state: 'STOPPING', stopCause: 'LOST_CALLER', cancelledBy: '' }],
  ['PAUSING', halted, { state: 'PAUSED', plan: null }],
  ['RUNNING', halted, { state: 'RUNNING', plan: null }],
  ['STOPPING', halted, { state: 'STOPPED', ...over }],
  ['RUNNING', planned, { tries: 2, plan: {} }],
  ['RUNNING', { type: 'resumptionRefused', message: 'no' }, { state: 'FAILED', message: 'no', ...over }],
  ['RUNNING', ended('COMPLETED'), { state: 'COMPLETED', result: null, ...over }],
  ['RUNNING', ended('COMPLETED', { report: { load: { repeatOf: 3 } } }), { result: 'ALREADY_COMPLETE' }],
  ['STOPPING', ended('COMPLETED'), { state: 'COMPLETED', ...over }],
  ['PAUSING', ended('FAILED'), { state: 'FAILED', message: 'why', ...over }],
  ['PAUSING', settled('PAUSING', 'PAUSED'), { state: 'PAUSED' }],
  ['RUNNING', settled('RUNNING', 'FAILED'), { state: 'FAILED', ...over }],
  ['STOPPING', { type: 'abandoned' }, { state: 'STOPPED', ...over }],
])('a %s run, on %j', (state, event, expected) => {
  const changes = transition({ state, tries: 1, pausedUntil: null }, event, NOW);
  expect(changes).toMatchObject(expected);
  expect('endedAt' in changes).toBe(['COMPLETED', 'FAILED', 'STOPPED'].includes(changes.state));
});

test.each([
  [{ state: 'PAUSED', pausedUntil: 5 }, pause(9)],
  [{ state: 'PAUSED', pausedUntil: null }, pause()],
  [{ state: 'STOPPING' }, pause(9)],
  [{ state: 'RUNNING' }, resume],
  [{ state: 'RUNNING' }, redriven('COMPLETED')],
  [{ state: 'STOPPING' }, resume],
  [{ state: 'STOPPING' }, cancel],
  [{ state: 'STOPPING' }, planned],
  [{ state: 'RUNNING' }, settled('PAUSING', 'PAUSED')],
  ...['COMPLETED', 'FAILED', 'STOPPED'].flatMap((state) =>
    [pause(), cancel, halted].map((event) => [{ state }, event]),
  ),
])('%j is not changed by %j', (run, event) => {
  expect(transition(run, event, NOW)).toBeUndefined();
});

test.each([
  ['FAILED', 'COMPLETED'],
  ['COMPLETED', 'FAILED'],
])('a %s workflow follows a node that is redriven to %s', (state, next) => {
  expect(transition({ state }, redriven(next), NOW)).toEqual({ state: next, result: null });
});
