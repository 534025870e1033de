import {
  ChannelCredentials,
  createChannel,
  createClientFactory,
  Metadata,
  type Channel,
  type Client,
  type ClientFactory,
  type CompatServiceDefinition,
} from 'nice-grpc';
import { setTimeout } from 'node:timers/promises';
import { invalid, isUnavailable, translateErrors } from './errors';
import { DatasetServiceDefinition, type DatasetServiceClient } from './generated/rowcall/v1/dataset';
import { DefinitionServiceDefinition, type DefinitionServiceClient } from './generated/rowcall/v1/definition';
import { LoadServiceDefinition, type LoadServiceClient } from './generated/rowcall/v1/load';
import { SchedulerServiceDefinition, type SchedulerServiceClient } from './generated/rowcall/v1/scheduler';
import { Embedded, type Embedding, type Loan } from './embedding';
import type { Handler } from './handler';
import { checkOptions } from './options';

export interface ConnectOptions {
  /** An API token. With neither this nor `user`, the server takes you for the user `service` with no password. */
  token?: string;
  user?: string;
  password?: string;
  /** `{}` trusts the system's roots; `ca` is PEM text. Default: no TLS. */
  tls?: { ca?: string };
  /** More metadata, read anew for each call. A W3C `traceparent` in it is passed on to the job's service. */
  metadata?: () => Record<string, string>;
  /** Called once for each outage that has lasted a second and is being waited out. */
  onOutage?: (error: Error) => void;
  /** How long to keep trying a server that went away, in milliseconds. Default one minute. */
  reconnectTimeout?: number;
  /** A channel to use in place of a new one, so that several callers can share it. Closing leaves it open. */
  channel?: Channel;
  /** Set by `openRowcall`. */
  embedding?: Embedding;
}

/** Addresses that are never reached through a proxy, to which they would mean its own machine. */
const THIS_MACHINE = /^(unix:|(dns:\/*)?(localhost|127(\.\d+){3}|\[::1])(:|$))/i;

const OPTIONS = ['token', 'user', 'password', 'tls', 'metadata', 'onOutage', 'reconnectTimeout', 'channel'];
// `connectivityState.READY`, which nice-grpc does not export.
const CONNECTED = 2;
const RETRY_MS = 200;
// A server that has never answered is more likely a wrong address than a restart.
const FIRST_CONTACT_MS = 3000;

/** The generated clients on one channel. */
export class Connection {
  readonly scheduler: SchedulerServiceClient;
  readonly datasets: DatasetServiceClient;
  readonly definitions: DefinitionServiceClient;
  readonly loads: LoadServiceClient;
  readonly embedded: Embedded | undefined;
  private readonly channel: Channel;
  private readonly factory: ClientFactory;
  private hasAnswered = false;

  constructor(
    address: string,
    private readonly options: ConnectOptions,
  ) {
    const { embedding, ...given } = options;
    checkOptions(embedding ? given : options, OPTIONS);
    this.embedded = embedding && new Embedded(embedding);
    if (options.tls) checkOptions(options.tls, ['ca']);
    const { token, user, password = '', tls, metadata, channel } = options;
    const roots = tls?.ca === undefined ? null : Buffer.from(tls.ca);
    this.channel =
      channel ??
      createChannel(address, tls ? ChannelCredentials.createSsl(roots) : ChannelCredentials.createInsecure(), {
        'grpc.max_receive_message_length': -1,
        'grpc.initial_reconnect_backoff_ms': 100,
        'grpc.max_reconnect_backoff_ms': 1000,
        'grpc.keepalive_time_ms': 10_000,
        'grpc.keepalive_timeout_ms': 10_000,
        ...(THIS_MACHINE.test(address) && { 'grpc.enable_http_proxy': 0 }),
      });
    const basic = user && `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
    const authorization = token ? `Bearer ${token}` : basic;
    const onHeader = (): void => void (this.hasAnswered = true);
    this.factory = createClientFactory()
      .use(translateErrors(address))
      .use((call, options) => {
        const headers = {
          ...(authorization && { authorization }),
          ...metadata?.(),
          ...Object.fromEntries(options.metadata ?? []),
        };
        return call.next(call.request, { onHeader, ...options, metadata: Metadata(headers) });
      });
    this.scheduler = this.service(SchedulerServiceDefinition);
    this.datasets = this.service(DatasetServiceDefinition);
    this.definitions = this.service(DefinitionServiceDefinition);
    this.loads = this.service(LoadServiceDefinition);
  }

  service<Service extends CompatServiceDefinition>(definition: Service): Client<Service> {
    return this.factory.create(definition, this.channel);
  }

  /** Repeats a call, which must be safe to repeat, while the server is unavailable. */
  async call<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const outage = this.outage(signal);
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await outage.waitOut(error);
      }
    }
  }

  /** Fetches each page of a listing as it is needed. */
  async *pages<Page extends { nextPageToken: string }>(
    fetch: (pageToken: string) => Promise<Page>,
    signal?: AbortSignal,
  ): AsyncGenerator<Page> {
    let token = '';
    do {
      const page = await this.call(() => fetch(token), signal);
      yield page;
      token = page.nextPageToken;
    } while (token);
  }

  /** Opens a stream again whenever it breaks because the server is unavailable. */
  async *follow<T>(open: () => AsyncIterable<T>, signal?: AbortSignal): AsyncGenerator<T> {
    let outage = this.outage(signal);
    for (;;) {
      try {
        for await (const message of open()) {
          outage = this.outage(signal);
          yield message;
        }
        return;
      } catch (error) {
        await outage.waitOut(error);
      }
    }
  }

  /** @throws BatchProcessorError unless the services are in this process. */
  lend(handler: Handler<never>, name?: string): Loan {
    if (!this.embedded)
      throw invalid(
        "A handler that is a function cannot be sent to a server. Use openRowcall from 'rowcall/embedded', " +
          "or put it in a file under the server's --files and give the job handler.file.",
      );
    return this.embedded.lend(handler, name);
  }

  async close(): Promise<void> {
    const disconnect = (): void => {
      if (!this.options.channel) this.channel.close();
    };
    return this.embedded ? this.embedded.close(disconnect) : disconnect();
  }

  private outage(signal?: AbortSignal): { waitOut(error: unknown): Promise<void> } {
    const { reconnectTimeout = 60_000 } = this.options;
    let since: number | undefined;
    let reported = false;
    return {
      waitOut: async (error) => {
        since ??= Date.now();
        // A server that reports an outage behind it, such as its database's, sends no header.
        this.hasAnswered ||= this.channel.getConnectivityState(false) === CONNECTED;
        const patience = this.hasAnswered ? reconnectTimeout : Math.min(reconnectTimeout, FIRST_CONTACT_MS);
        if (!isUnavailable(error) || Date.now() - since >= patience) throw error;
        if (!reported && this.hasAnswered && Date.now() - since >= 1000) {
          reported = true;
          this.options.onOutage?.(error);
        }
        await setTimeout(RETRY_MS, undefined, { signal });
      },
    };
  }
}
