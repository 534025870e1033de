import { badInput } from './core/bad-input';
import type { InputRecord, InputTable } from './core/table';
import type { SourceFile } from './core/content';

/**
 * Reads a table, and refuses it if its file was written to meanwhile, since its rows may then be of two versions.
 * That also explains whatever else went wrong, so it replaces any other error. A file that was replaced by a rename
 * is not written to, and is read to its end as it was.
 */
export async function readUnchanged(file: SourceFile, read: () => Promise<InputTable>): Promise<InputTable> {
  const before = await file.handle.stat();
  async function check(): Promise<void> {
    const now = await file.handle.stat();
    if (now.size === before.size && now.mtimeMs === before.mtimeMs) return;
    throw badInput(file.name, 'the file changed while it was being read. Try again once it is completely written.');
  }

  const table = await read().catch(async (error: unknown) => {
    await check();
    throw error;
  });
  async function* records(): AsyncIterable<InputRecord[]> {
    try {
      yield* table.records;
    } finally {
      await check();
    }
  }
  return { ...table, records: records() };
}
