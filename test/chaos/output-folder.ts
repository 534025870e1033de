import { existsSync, readdirSync, readFileSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';

/** A delivery's temporary file. The probe that checks whether a path is writable has no number. */
const DRAFT = /^\..+-\d+\.tmp$/;

/** Watches a run's files as their reader would. */
export class OutputFolder {
  readonly output;
  readonly rejects;
  private readonly watcher;
  private readonly sightings = new Set();
  collected;

  constructor(
    private readonly folder,
    onDelivery,
  ) {
    this.output = join(folder, 'out.csv');
    this.rejects = join(folder, 'rejects.csv');
    this.watcher = watch(folder, (_, name) => {
      if (DRAFT.test(name) && name.startsWith('.out.csv')) onDelivery();
      if (name === 'out.csv' && existsSync(this.output)) this.sightings.add(readFileSync(this.output, 'utf8'));
    });
  }

  collect() {
    this.collected = { output: take(this.output), rejects: take(this.rejects) };
  }

  /** The files were these, the output was never anything else, and nothing has come since they were collected. */
  verify(expected) {
    expect(this.collected).toEqual(expected);
    expect({
      partialOutputs: [...this.sightings].filter((text) => text !== expected.output),
      filesAfterTheEnd: readdirSync(this.folder).filter((name) => name.endsWith('.csv') || DRAFT.test(name)),
    }).toEqual({ partialOutputs: [], filesAfterTheEnd: [] });
  }

  close() {
    this.watcher.close();
  }
}

function take(path) {
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, 'utf8');
  rmSync(path);
  return text;
}
