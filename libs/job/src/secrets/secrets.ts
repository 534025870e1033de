import { secretValue } from '../templates/secret';
import { Mask } from './mask';

const everySecret = new Mask();

/** Masks every secret value that this thread has read. */
export function redact(text: string): string {
  return everySecret.text(text);
}

/** Has credentials that a job spells out redacted too. A very short one would mangle every message. */
export function redactFromNowOn(credentials: string[]): void {
  for (const value of credentials) if (value.length >= 4) everySecret.add(value);
}

/** Reads a secret, and from then on redacts it. @throws InvalidError if it has no value. */
export function readSecret(name: string, env = process.env): string {
  const value = secretValue(name, env);
  everySecret.add(value);
  return value;
}

/** The secrets of one job, read once and then again before each retry. */
export class Secrets {
  /** Only this job's values, so that its output does not depend on what else the thread has run. */
  readonly mask = new Mask({ forResults: true });
  /** For errors: what the job spells out that could be a credential, should the service repeat it. */
  readonly echoes = new Mask({ forResults: true });
  /** Where they are read from. */
  env = process.env;
  /** Grows whenever a value changes, which makes the requests built before it stale. */
  version = 0;
  private readonly values = new Map<string, string>();

  get(name: string): string {
    return this.values.get(name) ?? this.read(name);
  }

  /** Masks a credential that was derived from others, as if it were a secret itself. */
  conceal(value: string): void {
    this.mask.add(value);
    everySecret.add(value);
  }

  concealToken(value: string): void {
    this.mask.addToken(value);
    everySecret.addToken(value);
  }

  /** @throws InvalidError if one has gone. */
  reread(): void {
    for (const [name, old] of this.values) {
      if (this.read(name) !== old) this.version++;
    }
  }

  private read(name: string): string {
    const value = readSecret(name, this.env);
    this.values.set(name, value);
    this.mask.add(value);
    return value;
  }
}
