import { sep } from 'node:path';

/** Text from files and services must not be able to move the cursor or recolour the terminal. */
export function harmless(text: string): string {
  return text.replaceAll(/(?![\n\t])\p{Cc}/gu, '\uFFFD');
}

/** The same for UTF-8 text that comes in pieces. */
export async function* harmlessStream(pieces: AsyncIterable<string | Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const piece of pieces) {
    yield harmless(typeof piece === 'string' ? piece : decoder.decode(piece, { stream: true }));
  }
}

/** JSON escapes only the control characters below the space, and a terminal obeys those above the tilde too. */
export function harmlessJson(value: unknown): string {
  return JSON.stringify(value).replaceAll(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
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
