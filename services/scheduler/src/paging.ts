import type { ObjectLiteral, SelectQueryBuilder } from 'typeorm';
import { InvalidError } from '#platform/errors';

export interface PageRequest {
  pageSize: number;
  pageToken: string;
}

export interface Page<T> {
  items: T[];
  nextPageToken: string;
}

/** One page of a query, ordered by keys that are unique together. A token holds the last row's keys. */
export async function pageOf<T extends ObjectLiteral>(
  query: SelectQueryBuilder<T>,
  keys: Partial<Record<keyof T & string, 'string' | 'number'>>,
  order: 'ASC' | 'DESC',
  { pageSize, pageToken }: PageRequest,
): Promise<Page<T>> {
  const size = Math.min(pageSize || 50, 1000);
  const columns = Object.keys(keys).map((key) => `${query.alias}.${key}`);
  if (pageToken) {
    const after = decode(pageToken, Object.values(keys));
    query.andWhere(`(${columns.join(', ')}) ${order === 'ASC' ? '>' : '<'} (:...after)`, { after });
  }
  for (const column of columns) query.addOrderBy(column, order);
  const items = await query.limit(size + 1).getMany();
  const last = items.splice(size).length > 0 && Object.keys(keys).map((key): unknown => items.at(-1)![key]);
  return { items, nextPageToken: last ? Buffer.from(JSON.stringify(last)).toString('base64url') : '' };
}

function decode(token: string, types: unknown[]): unknown[] {
  try {
    const values = JSON.parse(Buffer.from(token, 'base64url').toString()) as unknown[];
    if (values.map(keyType).join() === types.join()) return values;
  } catch {
    // It is refused below, like one with the wrong keys.
  }
  throw new InvalidError(`"${token}" is not a page token.`);
}

/** A fraction or a NUL is no key, and PostgreSQL would fail on it. */
function keyType(value: unknown): 'string' | 'number' | undefined {
  if (Number.isSafeInteger(value)) return 'number';
  return typeof value === 'string' && !value.includes('\0') ? 'string' : undefined;
}
