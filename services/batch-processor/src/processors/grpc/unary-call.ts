import { connectivityState, status, type ChannelInterface, type Metadata, type StatusObject } from '@grpc/grpc-js';

export interface ServedCall {
  message: Buffer;
  /** What came before the message, and what came after it. */
  metadata: Metadata[];
}

/** The status that came in place of a reply. */
export interface FailedCall extends StatusObject {
  /** False if the whole request never left, because there was no connection or it was queued on one. */
  sent: boolean;
  /** Whether the time allowed had run out. */
  late: boolean;
}

// Our timer and the server's can disagree by this much about whether the time has run out.
const CLOCK_SLACK_MS = 5;
/** The most that the eight digits of a grpc-timeout hold. */
const MAX_TIMEOUT_DIGITS = 99_999_999;

/** When a request last left on each channel. */
const lastSentAt = new WeakMap<ChannelInterface, number>();

/**
 * One request and its reply, or the status that came instead. This is grpc-js's lowest level, which spares each row
 * an event emitter, a chain of interceptors and a stack trace. The channel must have no retry buffer, or a request
 * would count as sent once it is in that buffer.
 *
 * The time runs from when the request leaves. One that is queued behind the server's stream limit cannot be withdrawn
 * for certain, so it keeps its place for as long as that queue moves.
 */
export function unaryCall(
  channel: ChannelInterface,
  path: string,
  request: Buffer,
  metadata: Metadata,
  timeoutMs: number,
): Promise<ServedCall | FailedCall> {
  return new Promise((resolve) => {
    const call = channel.createCall(path, Infinity, null, null, null);
    let reply: Buffer | undefined;
    let sentAt: number | undefined;
    let gaveUpInQueue = false;
    const received: Metadata[] = [];
    const noteSent = (): void => void lastSentAt.set(channel, (sentAt = performance.now()));
    const timeLeft = (): number => (sentAt ?? -Infinity) + timeoutMs - performance.now();

    let timer = setTimeout(function expire() {
      const isQueued = sentAt === undefined && channel.getConnectivityState(false) === connectivityState.READY;
      const queueMoves = isQueued && performance.now() - (lastSentAt.get(channel) ?? -Infinity) < 2 * timeoutMs;
      if (queueMoves || timeLeft() > 0) {
        timer = setTimeout(expire, queueMoves ? timeoutMs : timeLeft());
      } else {
        gaveUpInQueue = isQueued;
        call.cancelWithStatus(status.DEADLINE_EXCEEDED, '');
      }
    }, timeoutMs);

    metadata.set('grpc-timeout', grpcTimeout(timeoutMs));
    call.start(metadata, {
      onReceiveMetadata(headers) {
        received.push(headers);
        if (sentAt === undefined) noteSent();
      },
      onReceiveMessage(message: Buffer) {
        reply = message;
      },
      onReceiveStatus(outcome) {
        clearTimeout(timer);
        const isOk = outcome.code === status.OK;
        if (isOk && reply) return resolve({ message: reply, metadata: [...received, outcome.metadata] });
        const sent = sentAt !== undefined || gaveUpInQueue;
        const failed = { ...outcome, sent, late: sent && timeLeft() <= CLOCK_SLACK_MS };
        resolve(isOk ? { ...failed, code: status.UNIMPLEMENTED, details: 'No message received' } : failed);
      },
    });
    call.startRead();
    call.sendMessageWithContext({ callback: noteSent }, request);
    call.halfClose();
  });
}

function grpcTimeout(ms: number): string {
  return ms <= MAX_TIMEOUT_DIGITS ? `${Math.ceil(ms)}m` : `${Math.ceil(ms / 1000)}S`;
}
