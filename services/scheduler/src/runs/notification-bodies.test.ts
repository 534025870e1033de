import { notificationBody } from './notification-bodies';

const summary = { text: 'nightly FAILED', id: '14d8', message: 'Line 3 failed' };
const card = { type: 'message', attachments: [expect.objectContaining({ content: expect.any(Object) })] };

test.each([
  ['https://chat.googleapis.com/v1/spaces/A/messages?key=k&token=t', { text: summary.text }],
  ['https://hooks.slack.com/services/T0/B0/abc', { text: summary.text }],
  ['https://discord.com/api/webhooks/1/abc?wait=true', { content: summary.text }],
  ['https://canary.discordapp.com/api/v10/webhooks/1/abc', { content: summary.text }],
  ['https://prod-1.westus.logic.azure.com:443/workflows/a/triggers/manual', { ...summary, ...card }],
  ['https://default1.2d.environment.api.powerplatform.com/powerautomate/automations', { ...summary, ...card }],
  ['https://discord.com/api/webhooks/1/abc/slack', summary],
  ['https://hooks.slack.com/triggers/T0/1/abc', summary],
  ['https://alerts.example.com/chat.googleapis.com/', summary],
  ['https://alerts.example.com/a.logic.azure.com/', summary],
])('with no format, the body for %s', (url, body) => {
  expect(notificationBody(summary, 'FORMAT_UNSPECIFIED', new URL(url))).toEqual(body);
});

test('a format holds whatever the address', () => {
  expect(notificationBody(summary, 'RUN', new URL('https://hooks.slack.com/services/T0/B0/abc'))).toEqual(summary);
});
