import { readFileSync } from 'node:fs';
import { InvalidError, messageOf } from '#platform/errors';
import { Mask } from './mask';

const everySecret = new Mask();

/** Masks every secret value that this thread has read. */
export function redact(text: string): string {
  return everySecret.text(text);
}

/** The present value of `{secret:NAME}`. @throws InvalidError if there is none. */
export function readSecret(name: string): string {
  if (!/^\w+$/.test(name)) {
    throw new InvalidError(`{secret:${name}} is not a valid name. Use letters, digits and underscores.`);
  }
  const variable = `ROWCALL_SECRET_${name}`;
  const value = process.env[variable] || readSecretFile(`${variable}_FILE`);
  if (!value) {
    throw new InvalidError(
      `{secret:${name}} has no value. Set ${variable}, or set ${variable}_FILE to a file that holds it.`,
    );
  }
  everySecret.add(value);
  return value;
}

function readSecretFile(variable: string): string | undefined {
  const path = process.env[variable];
  if (!path) return undefined;
  try {
    // Editors and `echo` end a file with a line break, which is no part of a token.
    return readFileSync(path, 'utf8').replace(/[\r\n]+$/, '');
  } catch (error) {
    throw new InvalidError(`The file that ${variable} names cannot be read: ${messageOf(error)}`, { cause: error });
  }
}

/** The secrets of one job, read once and then again when the service refuses them. */
export class Secrets {
  /** Only this job's values, so that its output does not depend on what else the thread has run. */
  readonly mask = new Mask();
  private readonly values = new Map<string, string>();
  private expired = false;
  private changes = 0;

  get(name: string): string {
    return this.values.get(name) ?? this.read(name);
  }

  /** Grows whenever a value changes, which makes the requests built before it stale. */
  get version(): number {
    return this.changes;
  }

  /** Masks a credential that was derived from others, as if it were a secret itself. */
  conceal(value: string): void {
    this.mask.add(value);
    everySecret.add(value);
  }

  expire(): void {
    this.expired = true;
  }

  /** Reads the values again if they have expired. @throws InvalidError if one has gone. */
  renew(): void {
    if (!this.expired) return;
    for (const [name, old] of this.values) {
      if (this.read(name) !== old) this.changes++;
    }
    this.expired = false;
  }

  private read(name: string): string {
    const value = readSecret(name);
    this.values.set(name, value);
    this.mask.add(value);
    return value;
  }
}
