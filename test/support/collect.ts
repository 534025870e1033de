/** Everything that an async iterable yields. */
export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}
