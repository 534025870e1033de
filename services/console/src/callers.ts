import { Injectable } from '@nestjs/common';
import type { IncomingMessage } from 'node:http';
import { connect, type RowcallClient } from '#sdk';
import { Authenticator } from '#platform/access/authenticator';
import { Peers } from '#platform/grpc/peers';

/** Gives a client for the server that hosts a service. */
export type Reach = (host: 'scheduler' | 'executor') => RowcallClient;

/** Calls the API in the name of whoever is at the browser. The console has no credentials of its own. */
@Injectable()
export class Callers {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly peers: Peers,
  ) {}

  /** @throws Refusal UNAUTHENTICATED */
  async admit({ socket }: IncomingMessage, authorization: string | undefined): Promise<Reach> {
    // The API checks again, but to it every browser is this process. Only here are its address and system user known.
    await this.authenticator.authenticate(authorization, socket);
    const metadata = (): Record<string, string> => (authorization ? { authorization } : {});
    return (host) => {
      const channel = this.peers.channelTo(host);
      return connect(channel.getTarget(), { channel, metadata });
    };
  }
}
