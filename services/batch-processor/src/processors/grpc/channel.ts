import type { SecureContext } from 'node:tls';
import { type ChannelOptions, Client, credentials, Metadata } from '@grpc/grpc-js';
import type { GrpcCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { expandTemplate, parseTemplate, variableValue } from '#job/templates/template';
import { grpcRoute } from './proxy-route';
import { readSecret } from '#job/secrets/secrets';
import { MAX_REPLY_BYTES } from '../../targets/protocol';
import { metadataKey, metadataValue } from './metadata';

const OPTIONS: ChannelOptions = {
  // Every attempt must be ours, to count against the rate limit and the job's attempts.
  'grpc.enable_retries': 0,
  // With no buffer, grpc-js reports a request as written only once it has left.
  'grpc.per_rpc_retry_buffer_size': 0,
  'grpc.service_config_disable_resolution': 1,
  // By default all calls would go to the first address of a name, such as one pod of many.
  'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  'grpc.enable_channelz': 0,
  // The defaults grow to two minutes, long after a restarted service is back.
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 800,
  'grpc.dns_min_time_between_resolutions_ms': 1000,
  // The shortest interval that servers allow by default.
  'grpc.keepalive_time_ms': 300_000,
  // Servers cap the calls on one connection, so channels do not share theirs.
  'grpc.use_local_subchannel_pool': 1,
  'grpc.max_receive_message_length': MAX_REPLY_BYTES,
};

export function addressOf(call: GrpcCall, variables: ReadonlyMap<string, string>): string {
  const address = expandTemplate(call.address, variables, 'grpc.address').trim();
  if (!address || /^(https?|grpcs?):\/\/|\s/i.test(address)) {
    throw new InvalidError(`grpc.address is "${address}". Write it as host:port, and set grpc.tls for TLS.`);
  }
  // This finds a proxy that cannot be used before any call.
  grpcRoute(address);
  return address;
}

/** A client of a job's service, in plain text if there is no `context`. */
export function openClient(address: string, context: SecureContext | undefined): Client {
  const security = context ? credentials.createFromSecureContext(context) : credentials.createInsecure();
  const { target, options } = grpcRoute(address);
  return new Client(target, security, { ...OPTIONS, ...options });
}

/** Why a connection failed, less the clauses that grpc-js and its load balancer put around that. */
export function connectionFailure(details: string): string {
  return details
    .replace(/^(round_robin: )?(No connection established\. Last error: )+(Error: )?/, '')
    .replace(/\s*(Resolution note:.*|\(\d{4}-[\d\-T:.]+Z\))/gs, '')
    .replace(/^.*SSL routines:\w*:([^:]+).*/s, '$1')
    .replace(/[.\s]+$/, '');
}

/** The job's metadata entries that name no column, for calls that belong to no row. */
export function staticMetadata(call: GrpcCall, variables: ReadonlyMap<string, string>): Metadata {
  const metadata = new Metadata();
  for (const [name, template] of Object.entries(call.metadata)) {
    const key = metadataKey(name);
    const texts = parseTemplate(template).map((part) => {
      if ('text' in part) return part.text;
      return 'secret' in part ? readSecret(part.secret) : variableValue(part.name, variables);
    });
    if (texts.includes(undefined)) continue;
    metadata.set(key, metadataValue(key, texts.join(''), InvalidError));
  }
  return metadata;
}
