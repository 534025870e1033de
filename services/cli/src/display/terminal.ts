import { sep } from 'node:path';

/** Text from files and services must not be able to move the cursor or recolour the terminal. */
export function harmless(text: string): string {
  return text.replaceAll(/(?![\n\t])\p{Cc}/gu, '\uFFFD');
}

/** Paths are absolute inside rowcall, and shown relative to the working folder where they lie under it. */
function shortenPaths(text: string): string {
  const folder = process.cwd() + sep;
  return text
    .replaceAll(/(?<=^|[\s"(])\//g, '\0/')
    .replaceAll(`\0${folder}`, '')
    .replaceAll('\0', '');
}

/** A message for the user, on stderr. */
export function say(...lines: string[]): void {
  for (const line of lines) process.stderr.write(`${shortenPaths(harmless(line))}\n`);
}

/** What the command was asked for, on stdout. */
export function print(...lines: string[]): void {
  for (const line of lines) process.stdout.write(`${shortenPaths(harmless(line))}\n`);
}
