import { Injectable } from '@nestjs/common';
import { Config } from './config';
import { hasDied } from './owner-process';
import { Store } from './store/store';

/** How long a caller may be silent before its attached run stops. */
const TERM_MS = 5000;

/** Nothing is started for a caller that is `awaited`, and nothing is stopped either. */
export type Presence = 'present' | 'awaited' | 'gone';

/** Says whether the caller of a run is still there. */
@Injectable()
export class Leases {
  /** Before a server started, no caller could renew a lease with it. No caller renews one with a command. */
  private readonly servingSince: number;

  constructor(
    private readonly store: Store,
    private readonly config: Config,
  ) {
    this.servingSince = config.owner ? 0 : store.now();
  }

  /** When a lease that is taken or renewed now runs out. */
  nextExpiry(): number {
    return this.store.now() + TERM_MS;
  }

  callerOf({ owner, leaseUntil }: { owner: string; leaseUntil: number | null }): Presence {
    const now = this.store.now();
    // A command is its own run's caller, and a detached run needs none.
    if ((owner && owner === this.config.owner) || leaseUntil === null) return 'present';
    if (owner && hasDied(owner)) return 'gone';
    if (now <= leaseUntil) return 'present';
    // A caller that had no way to renew gets a full term to return in.
    const renewableSince = Math.max(this.servingSince, this.store.lastOutage);
    return now <= renewableSince + TERM_MS ? 'awaited' : 'gone';
  }
}
