/** One route of a script's results, or only the part that the batch starting at `firstRow` has in it. */
export interface RouteRef {
  dataset: string;
  /** "" is the main output. */
  route: string;
  firstRow?: number;
}

/** The dataset id under which clients know it. That of the main output is the id of the results themselves. */
export function routeId({ dataset, route, firstRow }: RouteRef): string {
  if (firstRow !== undefined) return `${dataset}/${route}/${firstRow}`;
  return route ? `${dataset}/${route}` : dataset;
}

export function parseRouteId(id: string): RouteRef {
  const [, dataset = id, route = '', firstRow] = /^([^/]+)\/([^/]*)(?:\/(\d{1,15}))?$/.exec(id) ?? [];
  return { dataset, route, firstRow: firstRow === undefined ? undefined : Number(firstRow) };
}
