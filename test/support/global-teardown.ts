import { rmSync } from 'node:fs';

export default function tearDown() {
  rmSync(globalThis.stateHome, { recursive: true, force: true });
  globalThis.postgres?.remove();
}
