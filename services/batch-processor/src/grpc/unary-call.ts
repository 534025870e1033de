import { status, type ChannelInterface, type Metadata, type StatusObject } from '@grpc/grpc-js';

export interface ServedCall {
  message: Buffer;
  /** What came before the message, and what came after it. */
  metadata: Metadata[];
}

/** The status that came in place of a reply. */
export interface FailedCall extends StatusObject {
  /** False if the whole request never left, because there was no connection or it was queued on one. */
  sent: boolean;
}

/**
 * One request and its reply, or the status that came instead. This is grpc-js's lowest level, which spares each row
 * an event emitter, a chain of interceptors and a stack trace. The channel must have no retry buffer, or a request
 * would count as sent once it is in that buffer.
 */
export function unaryCall(
  channel: ChannelInterface,
  path: string,
  request: Buffer,
  metadata: Metadata,
  deadline: number,
): Promise<ServedCall | FailedCall> {
  return new Promise((resolve) => {
    const call = channel.createCall(path, deadline, null, null, null);
    let reply: Buffer | undefined;
    let sent = false;
    const received: Metadata[] = [];
    call.start(metadata, {
      onReceiveMetadata(headers) {
        received.push(headers);
        sent = true;
      },
      onReceiveMessage(message: Buffer) {
        reply = message;
      },
      onReceiveStatus(outcome) {
        if (outcome.code !== status.OK) resolve({ ...outcome, sent });
        else if (reply) resolve({ message: reply, metadata: [...received, outcome.metadata] });
        else resolve({ ...outcome, sent, code: status.UNIMPLEMENTED, details: 'No message received' });
      },
    });
    call.startRead();
    call.sendMessageWithContext({ callback: () => (sent = true) }, request);
    call.halfClose();
  });
}
