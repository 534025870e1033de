import { originalPositionFor, TraceMap } from '@jridgewell/trace-mapping';
import type { ScriptModule } from '#contracts/batch_processor';

const FRAME = /^\s*at (?:.*? \()?(.+):(\d+):(\d+)\)?$/gm;

/** Leads from a QuickJS stack trace back to the TypeScript. */
export class SourceLines {
  private readonly maps: Map<string, TraceMap>;

  constructor(modules: ScriptModule[]) {
    this.maps = new Map(modules.map(({ path, sourceMap }) => [path, new TraceMap(sourceMap)]));
  }

  /** The message, followed by the innermost place in the script's own files, as in "Boom (clean.ts:12)". */
  place(message: string, stack = ''): string {
    for (const [, path = '', line, column] of stack.matchAll(FRAME)) {
      const map = this.maps.get(path);
      const original = map && originalPositionFor(map, { line: Number(line), column: Math.max(0, Number(column) - 1) });
      if (original?.line) return `${message} (${path}:${original.line})`;
    }
    return message;
  }
}
