import { Layout } from '#contracts/dataset';
import { expandTemplate } from '#platform/templates/template';
import { uniqueNames } from '../reading/field-names';
import type { SourceRecord, SourceTable } from '../reading/read-table';
import { connect, type DatabaseAddress } from './databases/connect';

export interface Query {
  /** SQL, never a template. */
  query: string;
  /** Templates, bound to `$1`, `$2` and so on. */
  queryParameters: string[];
}

/** Streams the rows of a query as of one moment. A row's line is its place in the result. */
export async function readQuery(
  address: DatabaseAddress,
  { query, queryParameters }: Query,
  signal: AbortSignal,
): Promise<SourceTable & AsyncDisposable> {
  const values = queryParameters.map((it) => expandTemplate(it, address.variables, 'input.queryParameters'));
  const db = await connect(address, 'read', signal);
  const close = async (): Promise<void> => await db[Symbol.asyncDispose]();
  const {
    fields: names,
    kinds,
    rows,
  } = await db.select(query, values).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  async function* records(): AsyncGenerator<SourceRecord[]> {
    let line = 0;
    for await (const page of rows) yield page.map((cells) => ({ line: ++line, cells }));
  }
  const fields = uniqueNames(names);
  const types = fields.flatMap((field, i) => {
    const kind = kinds[i]!;
    if (kind === 'text' || kind === 'array' || kind === 'other') return [];
    return [[field, kind.toUpperCase() as Uppercase<typeof kind>] as const];
  });
  return {
    fields,
    records: records(),
    layout: () => Layout.create({ hasHeader: true, columnTypes: Object.fromEntries(types) }),
    [Symbol.asyncDispose]: close,
  };
}
