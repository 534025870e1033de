import { join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { presentable } from '../../targets/wording';

const ROWCALL = join(__dirname, '../../../../..', sep);
const FRAME = /^\s+at (?:.*? \(|async )?((?:file:\/\/)?\/.+?):(\d+):\d+\)?$/gm;
const MAX_CAUSES = 5;
/** This leaves room in an error for the source line and for advice. */
const MAX_WORDS_LENGTH = 700;

/** What was thrown, then its cause, and so on. Some clients call the cause `detail`. */
export function withCauses(thrown: unknown): unknown[] {
  const chain = [thrown];
  while (chain.length <= MAX_CAUSES) {
    const { cause, detail } = Object(chain.at(-1)) as { cause?: unknown; detail?: unknown };
    if (!cause && !(detail instanceof Error)) break;
    chain.push(cause || detail);
  }
  return chain;
}

/** The words of an error and its causes, and the line in the user's own source that it came through. */
export function describeThrown(thrown: unknown): string {
  const chain = withCauses(thrown);
  const words = chain.map(wordsOf).reduce((all, next) => (all.includes(next) ? all : `${all}: ${next}`));
  return presentable(words, MAX_WORDS_LENGTH) + (chain.map(sourceLine).find(Boolean) ?? '');
}

/** As ` (sync.ts:12)`, or "" if the stack has only the frames of libraries. */
export function sourceLine(error: unknown): string {
  for (const [, place, line] of String((error as Error | undefined)?.stack).matchAll(FRAME)) {
    const file = place!.startsWith('file:') ? fileURLToPath(place!) : place!;
    if (file.startsWith(ROWCALL) || file.includes(`${sep}node_modules${sep}`)) continue;
    return ` (${relative('.', file)}:${line})`;
  }
  return '';
}

function wordsOf(thrown: unknown): string {
  if (typeof thrown === 'string') return thrown;
  const { name = 'Error', message, code } = Object(thrown) as Partial<NodeJS.ErrnoException>;
  if (typeof message !== 'string') return inspect(thrown, { depth: 1, breakLength: Infinity });
  // Node adds the files that have led to the import, of which the source line says enough.
  if (code === 'MODULE_NOT_FOUND') return message.replace(/\nRequire stack:.*/s, '');
  return name === 'Error' ? message || name : `${name}: ${message || code}`;
}
