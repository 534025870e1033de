import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const folders = (process.env.PATH ?? '').split(delimiter);
const executablePath = ['chromium', 'chromium-browser']
  .flatMap((name) => folders.map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

const skipped = !executablePath && !process.env.CI;
if (skipped) process.stderr.write('Skipping the browser tests: there is no chromium on the PATH.\n');

export const describeWithChromium = skipped ? describe.skip : describe;

/** It can resolve no name, so the test's own server is all that it can reach. */
export function launchChromium() {
  if (!executablePath) throw new Error('There is no chromium on the PATH.');
  const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args });
}
