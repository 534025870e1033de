import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newId } from './ids';
import { hasDied, noteProcess } from './owner-process';

const ofEndedProcess = (note) => note.replace(/^\d+/, spawnSync('true').pid);

test.each([
  ['has ended', true, ofEndedProcess],
  ['is running', false, (note) => note],
  ['has an id that another process has now', false, (note) => note.replace(/^\d+/, process.ppid)],
  ['ran in another boot', false, (note) => ofEndedProcess(note).replace(/ \w+/, ' 0')],
  ['ran in another container', false, (note) => ofEndedProcess(note).replace(/\[\d+]/, '[1]')],
  ['has yet to write its note', false, () => ''],
])('an owner whose process %s is known to be dead: %s', (_, isDead, edit) => {
  const owner = newId();
  const removeNote = noteProcess(owner);
  const path = join(tmpdir(), `rowcall-${owner}.pid`);
  writeFileSync(path, edit(readFileSync(path, 'utf8')));
  expect(hasDied(owner)).toBe(isDead);

  // As on another machine.
  removeNote();
  expect(hasDied(owner)).toBe(false);
});
