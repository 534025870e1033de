import { status, type ChannelInterface, type Metadata, type StatusObject } from '@grpc/grpc-js';

/**
 * One request and its reply, or the status that came instead. This is grpc-js's lowest level, which spares each row
 * an event emitter, a chain of interceptors and a stack trace.
 */
export function unaryCall(
  channel: ChannelInterface,
  path: string,
  request: Buffer,
  metadata: Metadata,
  deadline: number,
): Promise<Buffer | StatusObject> {
  return new Promise((resolve) => {
    const call = channel.createCall(path, deadline, null, null, null);
    let reply: Buffer | undefined;
    call.start(metadata, {
      onReceiveMetadata() {},
      onReceiveMessage(message: Buffer) {
        reply = message;
      },
      onReceiveStatus(outcome) {
        if (outcome.code !== status.OK) resolve(outcome);
        else resolve(reply ?? { ...outcome, code: status.UNIMPLEMENTED, details: 'No message received' });
      },
    });
    call.startRead();
    call.sendMessageWithContext({}, request);
    call.halfClose();
  });
}
