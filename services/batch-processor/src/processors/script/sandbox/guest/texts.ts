/** A value as it appears in the log or in an error. */
export function show(value: unknown): string {
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  if (typeof value !== 'object') return String(value as string);
  return JSON.stringify(value, (_, it: unknown) => (it instanceof Map || it instanceof Set ? [...it] : it));
}

/** @throws TypeError for what JSON would silently lose. */
export function modelJson(model: unknown): string {
  if (model === undefined) throw new TypeError('endTraining must return the model.');
  return JSON.stringify(model, (key, value: unknown) => {
    const lost = typeof value === 'number' ? !Number.isFinite(value) : value instanceof Map || value instanceof Set;
    if (!lost) return value;
    const what = typeof value === 'number' ? value : `a ${(value as object).constructor.name}`;
    throw new TypeError(`A model is kept as JSON, which cannot hold ${what}${key && `, as in "${key}"`}.`);
  });
}
