import type { HttpCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';

/** The call with its GraphQL file's content as its query, so that no later edit to the file can reach a run. */
export async function captureGraphql(
  http: HttpCall | undefined,
  read: (path: string) => string | Promise<string>,
): Promise<HttpCall | undefined> {
  if (!http?.graphql?.file) return http;
  const { file, query, ...rest } = http.graphql;
  if (query) throw new InvalidError('Give only one of http.graphql.query and http.graphql.file.');
  return { ...http, graphql: { ...rest, query: await read(file) } };
}
