import { Mutex } from 'async-mutex';
import { realpath } from 'node:fs/promises';
import { Readable } from 'node:stream';
import type { Launch } from '#contracts/package';
import type { Run } from '#contracts/run';
import { InvalidError, PreconditionError } from '#platform/errors';
import { writeWholeFile } from '#platform/files/whole-file';
import { readJobText } from '../job-file/job-text';
import { parseJobFile } from '../job-file/load-job-file';
import { setValue, type Keys } from '../job-file/set-value';
import { assign } from './assignments';
import { Package, type Storage } from './package';

interface Edit {
  file: string;
  keys: Keys;
  json: string;
}

/** Two saves that read a file at the same time would each undo the other. */
const saving = new Mutex();

/**
 * Writes a launch's values and its run's models into the package as it is now, so that edits made during the run stay.
 * Nothing is written unless every edit can be made. Returns the files that changed.
 */
export async function savePackage(launch: Launch, run: Run, storage: Storage): Promise<string[]> {
  if (run.state !== 'COMPLETED' || run.dryRun)
    throw new PreconditionError('A package is saved only after a run that completed.');
  return saving.runExclusive(async () => {
    const current = await Package.load(launch.path, storage);
    const drafts = await draft([...valueEdits(current, launch), ...modelEdits(current, run)], storage);
    const changed = [...drafts].filter(([, { text, original }]) => text !== original);
    for (const [, { file, text }] of changed) parseJobFile(file, text);
    for (const [real, { text }] of changed) await writeWholeFile(real, Readable.from([Buffer.from(text)]));
    return changed.map(([, { file }]) => file);
  });
}

function valueEdits({ path, workflow }: Package, launch: Launch): Edit[] {
  return assign(workflow, launch).flatMap(({ keys, before, after }) =>
    (['type', 'value', 'isNull', 'holds'] as const)
      .filter((field) => before[field] !== after[field])
      .map((field) => ({ file: path, keys: [...keys, field], json: JSON.stringify(after[field]) })),
  );
}

function modelEdits(current: Package, { nodes }: Run): Edit[] {
  const jobs = current.jobs();
  const edits = new Map<string, Edit & { name: string }>();
  for (const { name, model } of nodes.filter((node) => node.model)) {
    const placed = jobs.find((candidate) => candidate.name === name && candidate.job.script);
    if (!placed) throw new InvalidError(`${current.path} no longer has the script of node ${name}.`);
    const edit = { name, file: placed.file, keys: [...placed.keys, 'script', 'model'], json: model };
    const place = JSON.stringify([edit.file, edit.keys]);
    const rival = edits.get(place);
    if (rival && rival.json !== model)
      throw new InvalidError(`${rival.name} and ${name} trained different models, but are one node of ${edit.file}.`);
    edits.set(place, edit);
  }
  return [...edits.values()];
}

/** By real path, so that a package that is a link stays one. */
async function draft(edits: Edit[], storage: Storage) {
  const drafts = new Map<string, { file: string; original: string; text: string }>();
  for (const { file, keys, json } of edits) {
    const real = await realpath(storage.locate(file));
    const original = drafts.get(real)?.original ?? (await readJobText(file, real));
    const text = setValue(drafts.get(real)?.text ?? original, keys, json);
    if (text === undefined)
      throw new InvalidError(`${file}: ${keys.join('.')} is shared through a YAML alias. Write it out in full.`);
    drafts.set(real, { file, original, text });
  }
  return drafts;
}
