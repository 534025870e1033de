import { redact } from '#job/secrets/secrets';

const MAX_ERROR_LENGTH = 1000;
/** How many rows of a batch a sample of its request or reply shows. */
export const ROWS_DESCRIBED = 3;

export function andMore(rows: number): string {
  return rows > ROWS_DESCRIBED ? ` and ${counted(rows - ROWS_DESCRIBED, 'more row')}` : '';
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** An error on one line of a readable length, with no secret in it. */
export function presentable(message: string, maxLength = MAX_ERROR_LENGTH): string {
  // Masking comes first: a secret that has been cut short or respaced would no longer be recognised.
  const line = redact(message).replaceAll(/\s+/g, ' ').trim();
  return line.length > maxLength ? `${line.slice(0, maxLength)}…` : line;
}
