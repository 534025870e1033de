import { messageOf } from '#platform/errors';
import type { Soon } from '#platform/soon';
import type { Secrets } from '#job/secrets/secrets';
import { CallError } from '../targets/target';
import type { Login } from './login';

/** Keeps the request of one call in step with the job's secrets and its token, from one attempt to the next. */
export class FreshRequest<Request> {
  private request: Request;
  private builtWith: number;
  private hasBeenSent = false;
  private token: string | undefined;
  private wasForbidden = false;

  /** `build` makes the request from the present secrets. @throws RowError */
  constructor(
    private readonly build: () => Request,
    private readonly secrets: Secrets,
    private readonly login: Login | undefined,
  ) {
    this.request = build();
    this.builtWith = secrets.version;
  }

  /** Makes one attempt with `send`, which gets the request and the token if the job has one. @throws CallError */
  attempt<T>(send: (request: Request, token?: string) => Soon<T>): Soon<T> {
    return this.login ? this.attemptSignedIn(this.login, send) : send(this.next());
  }

  /** After a 403 or its like. Returns whether another attempt would have other credentials. @throws CallError */
  async renew(): Promise<boolean> {
    const { login, token } = this;
    const hasChanged = this.refresh(true);
    if (!login || token === undefined) return hasChanged;
    this.wasForbidden = true;
    login.doubt(token);
    return (await login.token()) !== token || hasChanged;
  }

  private async attemptSignedIn<T>(login: Login, send: (request: Request, token: string) => Soon<T>): Promise<T> {
    const token = (this.token = await login.token());
    try {
      return await send(this.next(), token);
    } catch (error) {
      if (error instanceof CallError && error.kind === 'unauthenticated') login.discard(token);
      if (error instanceof CallError && error.kind === 'forbidden' && this.wasForbidden) login.trust();
      throw error;
    }
  }

  private next(): Request {
    // A secret may have been rotated while a retry waited.
    this.refresh(this.hasBeenSent);
    this.hasBeenSent = true;
    return this.request;
  }

  /** Returns whether the request has changed. */
  private refresh(reread: boolean): boolean {
    const { secrets } = this;
    try {
      if (reread) secrets.reread();
      if (this.builtWith === secrets.version) return false;
      [this.request, this.builtWith] = [this.build(), secrets.version];
      return true;
    } catch (error) {
      // The rows made a request before, so the fault is in the secret.
      throw new CallError('misconfigured', 'UNAUTHENTICATED', messageOf(error));
    }
  }
}
