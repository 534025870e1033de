/** Stays in a path when the rest of its template is expanded, since batches are known only at delivery. */
export const BATCH_PLACEHOLDER = '{batch}';

export function isPerBatch(path: string): boolean {
  return path.includes(BATCH_PLACEHOLDER);
}

/** Whether some batch would have this file. */
export function isBatchFile(path: string, file: string): boolean {
  const [batch] = /^\d+/.exec(file.slice(path.indexOf(BATCH_PLACEHOLDER))) ?? [];
  return isPerBatch(path) && batch !== undefined && batchFile(path, Number(batch)) === file;
}

export function batchFile(path: string, batch: number): string {
  return path.replaceAll(BATCH_PLACEHOLDER, String(batch));
}
