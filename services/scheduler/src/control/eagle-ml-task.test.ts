import { InvalidError } from '#platform/errors';
import { taskOf } from './eagle-ml-task';

function request(parameters) {
  const elements = Object.entries({ StreamName: 'control', ...parameters }).map(
    ([name, value]) =>
      `<taskParameter><name>${name}</name><dataType>S</dataType><value>${value}</value></taskParameter>`,
  );
  return `<?xml version="1.0"?>
    <EagleML xsi:type="RunTaskRequest" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns="urn:eagle">
      <taskIdentifier><correlationId>of-the-request</correlationId></taskIdentifier>
      <taskParameters>${elements.join('\n')}</taskParameters>
    </EagleML>`;
}

const CANCEL = { ActionType: 'CANCEL' };

test.each([
  [
    { ...CANCEL, CancelStreamName: 'a &amp; <![CDATA[<b>]]>', CancelMsgStatId: ' 7f ' },
    { action: 'cancelStream', name: 'a & <b>', id: '7f' },
  ],
  [
    { ...CANCEL, CancelCorrelationId: 'c' },
    { action: 'cancel', request: { runs: { name: '', correlationId: 'c' }, letFinish: true } },
  ],
  [
    { ...CANCEL, CancelWorkflowName: 'w', CancelEvents: 1, CancelStreams: 1 },
    { request: { runs: { name: 'w', correlationId: '' }, letFinish: false, cancelTriggers: true } },
  ],
  [
    { ...CANCEL, CancelWorkflowName: 'w', CancelStepName: 's', Priority: 3 },
    { request: { node: 's', letFinish: true, cancelTriggers: false } },
  ],
  [
    { ActionType: 'PAUSE', PauseWorkflowName: 'w', RetryCheckWorkflowPaused: 3, ProcessTimeout: 20 },
    { action: 'pause', request: { runs: { name: 'w' }, retries: 3, timeout: { seconds: 20 } } },
  ],
  [
    { ActionType: 'RESUME', ResumeWorkflowName: 'w', ResumeCorrelationId: '' },
    { action: 'resume', runs: { name: 'w', correlationId: '' } },
  ],
])('%j', (parameters, task) => {
  expect(taskOf(request(parameters))).toMatchObject(task);
});

test.each([
  ['needs the parameter StreamName', request({ ...CANCEL, CancelCorrelationId: 'c', StreamName: '' })],
  ['needs the parameter PauseWorkflowName', request({ ActionType: 'PAUSE', PauseCorrelationId: 'c' })],
  ['CANCEL needs', request(CANCEL)],
  ['must be CANCEL, PAUSE or RESUME', request({ ActionType: 'START' })],
  ['CancelStreams is "yes"', request({ ...CANCEL, CancelCorrelationId: 'c', CancelStreams: 'yes' })],
  ['CancelCorelationId is unknown', request({ ...CANCEL, CancelWorkflowName: 'w', CancelCorelationId: 'c' })],
  ['has a DTD', '<!DOCTYPE EagleML [<!ENTITY a "b">]><EagleML/>'],
  ['undefined entity', request({ ActionType: '&a;' })],
  ['not well-formed', '<EagleML>'],
  ['of the type RunTaskRequest', '<EagleML eaglemlType="TaskStatusResponse"/>'],
])('a request is refused with "%s"', (message, xml) => {
  expect(() => taskOf(xml)).toThrow(InvalidError);
  expect(() => taskOf(xml)).toThrow(message);
});
