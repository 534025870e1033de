/** A job whose input has the one column `n`, counting from 1. */
export function counting(rows, source, { script, ...settings } = {}) {
  const text = `n\n${Array.from({ length: rows }, (_, i) => `${i + 1}\n`).join('')}`;
  return { input: { text, types: { n: 'INTEGER' } }, script: { source, ...script }, ...settings };
}

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}
