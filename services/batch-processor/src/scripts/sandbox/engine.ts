import variant from '@jitl/quickjs-wasmfile-release-sync';
import { readFile } from 'node:fs/promises';
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from 'quickjs-emscripten-core';

export const MEMORY_MB = 128;
const PAGES_PER_MB = 16;
const STACK_BYTES = 256 << 10;

/** The little that is used of a global that Node has and its type declarations lack. */
declare const WebAssembly: {
  compile: (bytes: Uint8Array) => Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => object;
};

let compiled: Promise<object> | undefined;

/**
 * A QuickJS with a WebAssembly memory of its own. That memory's size is the limit that holds, since QuickJS's own
 * count misses much of what it allocates. Nothing needs disposing: the whole of it is garbage once it is dropped.
 */
export async function newEngine(shouldInterrupt: () => boolean): Promise<QuickJSContext> {
  compiled ??= readFile(require.resolve('@jitl/quickjs-wasmfile-release-sync/wasm')).then(WebAssembly.compile);
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB });
  const module = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmModule: await compiled, wasmMemory }));
  return module.newRuntime({ maxStackSizeBytes: STACK_BYTES, interruptHandler: shouldInterrupt }).newContext();
}
