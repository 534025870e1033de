import { Layout } from '#contracts/dataset';
import { InvalidError } from '#platform/errors';
import { expandTemplate, variablesIn } from '#job/templates/template';
import { dateReadings } from '#rows/values/date-spellings';
import { mapEach } from '#platform/map-each';
import type { Input } from '#contracts/job';
import { uniqueNames } from '../formats/core/field-names';
import type { InputTable } from '../formats/core/table';
import { connect, type DatabaseAddress } from './connect';
import type { Selection } from './driver/database';

/** Streams the rows of a query as of one moment. A row's line is its place in the result. */
export async function readQuery(
  address: DatabaseAddress,
  { query, queryParameters }: Required<Pick<Input, 'query' | 'queryParameters'>>,
  signal: AbortSignal,
): Promise<InputTable & AsyncDisposable> {
  const values = queryParameters.map((it) => expandTemplate(it, address.variables, 'input.queryParameters'));
  const db = await connect(address, 'read', signal);
  try {
    for (const [index, template] of queryParameters.entries()) {
      const variable = variablesIn(template, address.variables).find((name) => hasOffset(address.variables.get(name)!));
      const zone = variable && (await db.zoneAssumedFor(query, values, index));
      if (zone) throw offsetLost(template, variable, zone, index);
    }
    return { ...tableOf(await db.select(query, values)), [Symbol.asyncDispose]: () => db[Symbol.asyncDispose]() };
  } catch (error) {
    await db[Symbol.asyncDispose]();
    throw error;
  }
}

function tableOf({ fields: names, kinds, rows }: Selection): InputTable {
  let line = 0;
  const fields = uniqueNames(names);
  const types = fields.flatMap((field, i) => {
    const kind = kinds[i]!;
    if (kind === 'text' || kind === 'other') return [];
    if (kind === 'array') return [[field, 'JSON'] as const];
    return [[field, kind.toUpperCase() as Uppercase<typeof kind>] as const];
  });
  return {
    fields,
    records: mapEach(rows, (page) => page.map((cells) => ({ line: ++line, cells }))),
    layout: () => Layout.create({ hasHeader: true, columnTypes: Object.fromEntries(types) }),
  };
}

function hasOffset(value: string): boolean {
  return dateReadings(value.trim())?.time?.offset !== undefined;
}

/** Read in another zone, the time would be hours off, and a query for what is new since then would skip rows. */
function offsetLost(template: string, variable: string, zone: string, index: number): InvalidError {
  return new InvalidError(
    `input.queryParameters: "${template}" leaves out the offset of ${variable}, so the database would read $${index + 1} ` +
      `as a time in ${zone} and select other rows. End the pattern with K, as in {${variable}:yyyy-MM-ddTHH:mm:ss.fffK}.`,
  );
}
