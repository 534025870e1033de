import { parentPort } from 'node:worker_threads';
import { compile, type Compilation } from './compile';

/** The entry point of the compiler's thread. */
parentPort?.on('message', (compilation: Compilation) => parentPort?.postMessage(compile(compilation)));
