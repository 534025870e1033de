import type { Job, Output } from '#contracts/job';
import { escapeTemplate } from '../templates/template';
import { outputsOf, type JobOutput } from './outputs';

/** The outputs that are loaded into tables, each with its key in the job. */
export function tablesOf(job: Job): (JobOutput & { where: string })[] {
  return outputsOf(job)
    .filter(({ output }) => output.table !== '')
    .map((it) => ({ ...it, where: it.route ? `routes.${it.route}` : 'output' }));
}

/** The one database that a job loads, as a template. Empty if it loads none. */
export function databaseOf(job: Job): string {
  return outputsOf(job).find(({ output }) => output.database !== '')?.output.database ?? '';
}

/** The path in a `database` setting, if it names a SQLite file. */
export function sqlitePath(database: string): string | undefined {
  if (database.startsWith('sqlite:')) return database.replace(/^sqlite:(\/\/)?/, '') || undefined;
  return !database.includes('://') && /\.(db|sqlite3?)$/i.test(database) ? database : undefined;
}

/** The job with each `database` setting replaced. */
export function withDatabases(job: Job, replace: (database: string, where: string) => string): Job {
  const changed = <T extends { database: string }>(part: T, where: string): T =>
    part.database ? { ...part, database: replace(part.database, `${where}.database`) } : part;
  const routes = Object.entries(job.routes).map(([name, it]): [string, Output] => [
    name,
    changed(it, `routes.${name}`),
  ]);
  return {
    ...job,
    input: job.input && changed(job.input, 'input'),
    output: job.output && changed(job.output, 'output'),
    routes: Object.fromEntries(routes),
  };
}

/** The job with another path for each SQLite file. Where a secret gives the path, it is left as it is. */
export function withSqliteFiles(job: Job, pathFor: (template: string, where: string) => string): Job {
  return withDatabases(job, (database, where) => {
    const variable = job.variables[/^\{([^{}]+)\}$/.exec(database)?.[1] ?? ''];
    const path = sqlitePath(variable ? escapeTemplate(variable.value) : database);
    return path && !path.includes('{secret:') ? `sqlite:${pathFor(path, where)}` : database;
  });
}
