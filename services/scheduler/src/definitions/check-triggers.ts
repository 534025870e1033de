import { Status } from 'nice-grpc';
import type { FolderServiceClient } from '#contracts/folder';
import type { FolderTrigger, Trigger } from '#contracts/trigger';
import { hasStatus, InvalidError, messageOf } from '#platform/errors';
import { databaseOf, sqlitePath } from '#job/jobs/databases';
import { expandTemplate, variableValues } from '#job/templates/template';
import { Schedule } from '../triggers/schedule';
import { timingOf } from '../triggers/sightings';
import { exampleVariables } from '../triggers/variables';
import type { Contents } from './contents';

/** A pattern that matches no file's name. */
const NO_FILE = '.';

/** The triggers with their folders' real paths. @throws InvalidError for one that could not work as meant. */
export async function checkTriggers(contents: Contents, folders: FolderServiceClient, now: number): Promise<Trigger[]> {
  const checked: Trigger[] = [];
  for (const [index, { cron, folder }] of contents.triggers.entries()) {
    const where = `triggers[${index}]`;
    if (cron && !folder) {
      if (!contents.hasInput) throw new InvalidError(`${where}: a schedule brings no rows, so the job needs an input.`);
      const times = new Schedule(cron, `${where}.cron`).upcoming(now, 2);
      // A time may stand in for the run's id, provided that it is written finely enough to differ.
      const [first, second] = times.map((time, i) => pathsOf(contents.outputs, `${i}`, time));
      refuseOverwriting(contents, first!, second!);
      checked.push({ cron });
    } else if (folder && !cron) {
      const path = await locate(contents, folder, where, folders, now);
      if (checked.some((other) => other.folder?.path === path)) {
        throw new InvalidError(`${where}: ${path} is watched twice. Use one pattern, such as "*.{csv,tsv}".`);
      }
      checked.push({ folder: { ...folder, path } });
    } else {
      throw new InvalidError(`${where} must have either cron or folder.`);
    }
  }
  return checked;
}

/** A folder may be made or mounted later, so one that cannot be read is no reason to refuse its trigger. */
export async function folderWarnings(triggers: Trigger[], folders: FolderServiceClient): Promise<string[]> {
  const warnings: string[] = [];
  for (const path of triggers.flatMap(({ folder }) => folder?.path ?? [])) {
    try {
      await folders.listFolder({ path, pattern: NO_FILE });
    } catch (error) {
      if (!hasStatus(error, Status.INVALID_ARGUMENT)) throw error;
      warnings.push(`${messageOf(error)} Its trigger takes no files until that folder is there.`);
    }
  }
  return warnings;
}

async function locate(
  contents: Contents,
  folder: FolderTrigger,
  where: string,
  folders: FolderServiceClient,
  now: number,
): Promise<string> {
  if (!folder.path) throw new InvalidError(`${where}.folder needs a path.`);
  timingOf(folder, `${where}.folder`);
  const { path } = await folders.locateFolder({ path: folder.path });
  // Several files can be taken at the same moment.
  const outputs = pathsOf(contents.outputs, '0', now, path);
  refuseOverwriting(contents, outputs, pathsOf(contents.outputs, '1', now, path));
  await folders.locateFolder({
    path,
    pattern: folder.pattern,
    outputs: [...outputs, ...sqliteFilesOf(contents, now, path)],
  });
  return path;
}

/** The files that a firing would write. */
function pathsOf(outputs: Contents['outputs'], runDigit: string, scheduledAt: number, folder?: string): string[] {
  return outputs.map(({ key, template, variables }) => {
    const values = variableValues({ ...variables, ...exampleVariables(scheduledAt, folder) });
    return expandTemplate(template, values.set('runId', runDigit.repeat(16)).set('batch', '1'), key);
  });
}

/** The SQLite files that a firing would load, with those that SQLite keeps beside them. */
function sqliteFilesOf({ jobs }: Contents, scheduledAt: number, folder: string): string[] {
  const outputs = jobs
    .map((job) => ({ key: 'output.database', template: databaseOf(job), variables: job.variables }))
    .filter(({ template }) => !template.includes('{secret:'));
  return pathsOf(outputs, '0', scheduledAt, folder)
    .flatMap((database) => sqlitePath(database) ?? [])
    .flatMap((path) => [path, `${path}-journal`, `${path}-wal`]);
}

function refuseOverwriting({ outputs }: Contents, first: string[], second: string[]): void {
  const key = outputs.find((_, i) => first[i] === second[i])?.key;
  if (key) throw new InvalidError(`${key}: each firing would overwrite the file of the last. Put {runId} in its name.`);
}
