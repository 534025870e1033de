import type { ChannelOptions } from 'nice-grpc';

/** For both ends of a connection between our services. A frozen peer is noticed within ten seconds. */
export const CHANNEL_OPTIONS: ChannelOptions = {
  // The largest record, once escaped as JSON.
  'grpc.max_receive_message_length': 128 << 20,
  'grpc.keepalive_time_ms': 3000,
  'grpc.keepalive_timeout_ms': 7000,
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 1000,
  'grpc.enable_channelz': 0,
  'grpc.enable_retries': 0,
  'grpc.enable_http_proxy': 0,
  'grpc-node.flow_control_window': 1 << 20,
};
