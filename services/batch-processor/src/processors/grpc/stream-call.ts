import { connectivityState, status, type ChannelInterface, type Metadata, type StatusObject } from '@grpc/grpc-js';
import { Wakeup } from '#platform/waiting';
import type { FailedCall, ServedCall } from './unary-call';

/**
 * One request and each of its replies, then the status if that is an error. A reply is read only once the one before has
 * been taken, so the server is held back. The timeout is for each reply, since a stream may be of any length.
 */
export async function* streamCall(
  channel: ChannelInterface,
  path: string,
  request: Buffer,
  metadata: Metadata,
  timeoutMs: number,
): AsyncGenerator<ServedCall | FailedCall> {
  const call = channel.createCall(path, Infinity, null, null, null);
  const changed = new Wakeup();
  const headers: Metadata[] = [];
  const messages: Buffer[] = [];
  const state: { outcome?: StatusObject; sent: boolean; late: boolean } = { sent: false, late: false };

  call.start(metadata, {
    onReceiveMetadata(received) {
      headers.push(received);
      state.sent = true;
    },
    onReceiveMessage(message: Buffer) {
      messages.push(message);
      changed.wake();
    },
    onReceiveStatus(outcome) {
      state.outcome = outcome;
      changed.wake();
    },
  });
  call.sendMessageWithContext({ callback: () => (state.sent = true) }, request);
  call.halfClose();

  const hasNews = (): boolean => messages.length > 0 || state.outcome !== undefined;
  try {
    while (!state.outcome || messages.length > 0) {
      if (!hasNews()) call.startRead();
      await changed.untilAtMost(timeoutMs, hasNews);
      if (messages.length > 0) yield { message: messages.shift()!, metadata: headers };
      else if (!state.outcome) {
        // A request that is queued on an open connection cannot be withdrawn for certain.
        state.late = state.sent ||= channel.getConnectivityState(false) === connectivityState.READY;
        call.cancelWithStatus(status.DEADLINE_EXCEEDED, '');
      }
    }
    if (state.outcome.code !== status.OK) yield { ...state.outcome, sent: state.sent, late: state.late };
  } finally {
    if (!state.outcome) call.cancelWithStatus(status.CANCELLED, 'The client reads no more.');
  }
}
