import { writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { CODE_CACHE, runBundled } from './bundled';

// The build's last step: runs the command, and keeps the code that V8 has compiled for it.
const script = runBundled();
process.on('exit', () => {
  // The cache holds only for the flags that it was saved with, and is read before `runProgram` sets this one.
  setFlagsFromString('--heap-growing-percent=0');
  writeFileSync(CODE_CACHE, script.createCachedData());
});
