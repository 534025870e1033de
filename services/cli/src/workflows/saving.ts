import type { Run } from '#sdk';
import { messageOf, UnavailableError } from '#platform/errors';
import { say } from '../display/terminal';

/** `save` returns the files that it changed. */
export async function saveIfCompleted(run: Run, save: () => Promise<string[]>): Promise<void> {
  if (run.state !== 'COMPLETED') return say('The package was not saved.');
  try {
    const files = await save();
    say(files.length > 0 ? `Saved ${files.join(', ')}` : 'There was nothing new to save.');
  } catch (cause) {
    // Exit code 2 would say that nothing was called.
    throw new UnavailableError(`Run ${run.id} completed, but the package was not saved. ${messageOf(cause)}`, {
      cause,
    });
  }
}
