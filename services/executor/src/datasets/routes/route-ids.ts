/** One route of a script's results, or only the part that the batch starting at `firstRow` has in it. */
export interface RouteRef {
  dataset: string;
  /** "" is the main output. */
  route: string;
  firstRow?: number;
  /** For a part with no rows: the first row of the batch whose fields it has. */
  fieldsFrom?: number;
}

/** The dataset id under which clients know it. That of the main output is the id of the results themselves. */
export function routeId({ dataset, route, firstRow, fieldsFrom }: RouteRef): string {
  if (fieldsFrom !== undefined) return `${dataset}/${route}/${firstRow}-${fieldsFrom}`;
  if (firstRow !== undefined) return `${dataset}/${route}/${firstRow}`;
  return route ? `${dataset}/${route}` : dataset;
}

export function parseRouteId(id: string): RouteRef {
  const [, dataset = id, route = '', ...rows] = /^([^/]+)\/([^/]*)(?:\/(\d{1,15})(?:-(\d{1,15}))?)?$/.exec(id) ?? [];
  const [firstRow, fieldsFrom] = rows.map((row) => (row === undefined ? undefined : Number(row)));
  return { dataset, route, firstRow, fieldsFrom };
}
