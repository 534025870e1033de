import { Channel, ChannelCredentials } from '@grpc/grpc-js';
import { CHANNEL_OPTIONS } from './channel-options';

/** How to reach another service, as plain data that can be handed to a worker thread. */
export interface PeerLink {
  address: string;
  token: string;
  tls?: { ca?: string; verify: boolean };
}

// One name may stand for several machines.
const ROUND_ROBIN = { 'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }) };

export function openChannel({ address, tls }: PeerLink): Channel {
  // A wildcard can be listened on, but not everywhere connected to.
  const target = address.replace(/^0\.0\.0\.0:/, '127.0.0.1:').replace(/^\[::]:/, '[::1]:');
  const credentials = tls
    ? ChannelCredentials.createSsl(tls.ca ? Buffer.from(tls.ca) : null, null, null, { rejectUnauthorized: tls.verify })
    : ChannelCredentials.createInsecure();
  return new Channel(target, credentials, { ...CHANNEL_OPTIONS, ...ROUND_ROBIN });
}
