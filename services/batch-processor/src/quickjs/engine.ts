import variant from '@jitl/quickjs-wasmfile-release-sync';
import { readFile } from 'node:fs/promises';
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from 'quickjs-emscripten-core';

export const MEMORY_MB = 128;
const PAGES_PER_MB = 16;
/** The allocator asks for less and less to spare, and gives up after this many refusals. */
const TRIES_TO_GROW = 3;
const STACK_BYTES = 256 << 10;

/** The little that is used of a global that Node has and its type declarations lack. */
declare const WebAssembly: {
  compile: (bytes: Uint8Array) => Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => Memory;
};

interface Memory {
  grow: (pages: number) => number;
}

let compiled: Promise<object> | undefined;

/**
 * A QuickJS with a WebAssembly memory of its own. That memory's size is the limit that holds, since QuickJS's own
 * count misses much of what it allocates. Nothing needs disposing: the whole of it is garbage once it is dropped.
 */
export async function newEngine(shouldInterrupt: () => boolean, onExhausted: () => void): Promise<QuickJSContext> {
  compiled ??= readFile(require.resolve('@jitl/quickjs-wasmfile-release-sync/wasm')).then(WebAssembly.compile);
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB });
  watchGrowth(wasmMemory, onExhausted);
  const module = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmModule: await compiled, wasmMemory }));
  return module.newRuntime({ maxStackSizeBytes: STACK_BYTES, interruptHandler: shouldInterrupt }).newContext();
}

/** A script can catch the error of a failed allocation, so the failure is noticed from outside. */
function watchGrowth(memory: Memory, onExhausted: () => void): void {
  const grow = memory.grow.bind(memory);
  let refusals = 0;
  memory.grow = (pages) => {
    try {
      const before = grow(pages);
      refusals = 0;
      return before;
    } catch (error) {
      if (++refusals % TRIES_TO_GROW === 0) onExhausted();
      throw error;
    }
  };
}
