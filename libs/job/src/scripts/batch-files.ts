/** Stays in a path when the rest of its template is expanded, since batches are known only at delivery. */
export const BATCH_PLACEHOLDER = '{batch}';

export function isPerBatch(path: string): boolean {
  return path.includes(BATCH_PLACEHOLDER);
}

/** Whether some batch would have this file. */
export function isBatchFile(path: string, file: string): boolean {
  const batches = isPerBatch(path) ? leadingNumbers(file.slice(path.indexOf(BATCH_PLACEHOLDER))) : [];
  return batches.some((batch) => batchFile(path, batch) === file);
}

/** Each number that the text starts with. A batch's may be any of them, since digits can follow its placeholder. */
export function leadingNumbers(text: string): number[] {
  const [digits] = /^\d*/.exec(text)!;
  return Array.from(digits, (_, last) => Number(digits.slice(0, last + 1)));
}

export function batchFile(path: string, batch: number): string {
  return path.replaceAll(BATCH_PLACEHOLDER, String(batch));
}
