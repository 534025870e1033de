/** Stays in a path when the rest of its template is expanded, since batches are known only at delivery. */
export const BATCH_PLACEHOLDER = '{batch}';

export function isPerBatch(path: string): boolean {
  return path.includes(BATCH_PLACEHOLDER);
}

export function batchFile(path: string, batch: number): string {
  return path.replaceAll(BATCH_PLACEHOLDER, String(batch));
}
