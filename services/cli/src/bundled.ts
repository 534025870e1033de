import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

const BUNDLE = join(__dirname, '../bundle/main.js');
/** V8's compiled code, which the build leaves here. Another version of Node ignores it. */
export const CODE_CACHE = `${BUNDLE}.cache`;

/** Starts the command from the file that `bundle.mjs` has made. */
export function runBundled(): Script {
  const source = `(function (exports, require, __dirname) {${readFileSync(BUNDLE, 'utf8')}\n})`;
  const cachedData = existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined;
  const script = new Script(source, { filename: BUNDLE, cachedData });
  (script.runInThisContext() as (...scope: unknown[]) => void)({}, createRequire(BUNDLE), dirname(BUNDLE));
  return script;
}
