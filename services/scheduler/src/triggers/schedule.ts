import { CronExpressionParser, type CronExpression } from 'cron-parser';
import { IANAZone } from 'luxon';
import type { CronTrigger } from '#contracts/trigger';
import { InvalidError, messageOf } from '#platform/errors';

/** A time that is noticed later than this was missed. */
const PUNCTUAL_MS = 60_000;
/** More missed times than this are caught up in several steps. */
const MOST_AT_ONCE = 100;

export interface Occasion {
  time: number;
  /** Why it starts no run. */
  skipped?: string;
}

/** The times of a cron trigger. It has no clock: every answer follows from the times it is given. */
export class Schedule {
  private readonly expression: CronExpression;

  /** @throws InvalidError, which names the job key `where`. */
  constructor(
    private readonly cron: CronTrigger,
    where = 'cron',
  ) {
    const { expression, timeZone } = cron;
    if (timeZone && !IANAZone.isValidZone(timeZone)) {
      throw new InvalidError(`${where}.timeZone: "${timeZone}" is not a time zone. Use a name like Europe/Berlin.`);
    }
    try {
      // The library would fill in the fields that are missing, and make "30 2" fire every minute.
      if (!/^(@\w+|\S+(\s+\S+){4,5})$/.test(expression.trim())) throw new Error('it needs five fields');
      // With no seed, a hashed field such as H would differ each time it is parsed.
      this.expression = CronExpressionParser.parse(expression.trim(), { tz: timeZone || 'UTC', hashSeed: expression });
      this.after(0);
    } catch (error) {
      throw new InvalidError(
        `${where}.expression: "${expression}" is not a schedule (${messageOf(error)}). ` +
          'Give minute, hour, day, month and weekday, as in "30 2 * * *".',
        { cause: error },
      );
    }
  }

  after(time: number): number {
    this.expression.reset(new Date(time));
    return this.expression.next().getTime();
  }

  upcoming(time: number, count: number): number[] {
    return Array.from({ length: count }, () => (time = this.after(time)));
  }

  /** What to do at `now` about the times from `dueAt` on, and which time is then the next. */
  due(dueAt: number, now: number, busy: boolean): { occasions: Occasion[]; next: number } {
    const { missed, overlap } = this.cron;
    const latest = this.latest(dueAt, now);
    const punctual = now - latest <= PUNCTUAL_MS;
    const behind = latest > dueAt || !punctual;
    if (behind && missed === 'ALL') {
      const times = [dueAt, ...this.upcoming(dueAt, MOST_AT_ONCE - 1)].filter((time) => time <= now);
      return { occasions: times.map((time) => ({ time })), next: this.after(times.at(-1)!) };
    }

    const occasions: Occasion[] = [];
    if (latest > dueAt || (behind && missed === 'SKIP')) {
      const until = new Date(now).toISOString().slice(0, 19);
      occasions.push({ time: dueAt, skipped: `It was missed: no server looked between this time and ${until}Z.` });
    }
    if (punctual || missed !== 'SKIP') {
      const yields = busy && overlap !== 'WAIT' && overlap !== 'ALLOW';
      occasions.push({ time: latest, ...(yields && { skipped: 'The firing before it had not ended.' }) });
    }
    return { occasions, next: this.after(latest) };
  }

  /** Going backwards saves walking through a long outage, but passes over a time that the clocks jumped. */
  private latest(dueAt: number, now: number): number {
    this.expression.reset(new Date(now));
    let latest = Math.max(dueAt, this.expression.prev().getTime());
    for (let next = this.after(latest); next <= now; next = this.after(next)) latest = next;
    return latest;
  }
}
