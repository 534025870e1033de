import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';

const ACCEPTED = 'net.server.socket';

/** Finds the connection that a gRPC call came on. grpc-js tells only the caller's address, which another can take over. */
export class AcceptedSockets {
  private readonly open = new Map<string, Socket>();

  start(): void {
    subscribe(ACCEPTED, this.note);
  }

  stop(): void {
    unsubscribe(ACCEPTED, this.note);
  }

  /** `port` is the server's, and `peer` is the caller's `address:port`. */
  find(port: number, peer: string): Socket | undefined {
    return this.open.get(`${port} ${peer}`);
  }

  private readonly note = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    const key = `${socket.localPort} ${socket.remoteAddress}:${socket.remotePort}`;
    this.open.set(key, socket);
    socket.once('close', () => this.open.get(key) === socket && this.open.delete(key));
  };
}
