import type { SecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { Tls } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { type Pems, readPems, secureContextFor } from '../secrets/tls';
import { CallError, type CallErrorKind } from './target';

/** A certificate that is refused may show as any of these, depending on the server and the version of TLS. */
const REFUSALS: CallErrorKind[] = ['unauthenticated', 'forbidden', 'misconfigured', 'unsent', 'unanswered'];

interface Closable {
  /** Lets calls in flight finish. */
  close(): unknown;
}

/** A protocol's client, which is replaced when the service refuses it and the secrets in `tls` have changed. */
export class Connection<Client extends Closable> {
  private pems: Pems | undefined;
  private context: SecureContext | undefined;
  private opened: Client | undefined;

  /** `where` is the job key of `tls`. @throws InvalidError if it cannot be used. */
  constructor(
    private readonly tls: Tls | undefined,
    private readonly where: string,
    private readonly open: (context: SecureContext | undefined) => Client,
  ) {
    this.readTls();
  }

  get client(): Client {
    return (this.opened ??= this.open(this.context));
  }

  /** Learns from an attempt that failed on this client. Returns the error to report for it. */
  failed(client: Client, error: CallError): CallError {
    if (!REFUSALS.includes(error.kind)) return error;
    if (client === this.opened) this.renew();
    const deservesAnother = error.kind === 'misconfigured' && client !== this.opened;
    return deservesAnother ? new CallError('unauthenticated', error.code, error.message) : error;
  }

  async close(): Promise<void> {
    const { opened } = this;
    this.opened = undefined;
    await opened?.close();
  }

  private renew(): void {
    try {
      if (this.readTls()) void this.close();
    } catch (error) {
      // Halfway through a rotation, a certificate and its key do not match. The next refusal reads them again.
      if (!(error instanceof InvalidError)) throw error;
    }
  }

  /** Returns whether anything has changed. */
  private readTls(): boolean {
    const pems = this.tls && readPems(this.tls, this.where);
    if (!this.tls || isDeepStrictEqual(pems, this.pems)) return false;
    this.context = secureContextFor(this.tls, this.where, pems);
    this.pems = pems;
    return true;
  }
}
