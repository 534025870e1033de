import type { Job_Blanks } from '#contracts/job';
import { fold } from '#rows/names';
import { BadValue } from './bad-value';

/** The names, folded, of lists in which an item means the same wherever it stands. */
const UNORDERED = /(tags|keywords|categories|roles|groups|recipients|\bb?cc)$/;

/** Whether the items of this list may take the place of a blank one. In `[lat, lon]`, that would change their meaning. */
export function mayMoveUp(list: string, blanks: Job_Blanks): boolean {
  return blanks === 'MOVE_UP' || UNORDERED.test(fold(list.replace(/.*\./, '')));
}

/** The item with this name is blank, and a later one is not. `otherWay` is what else the user can do about it. */
export function gapAt(item: string, otherWay: string): BadValue {
  return new BadValue(
    `Field ${item} is blank, and the items after it would move into its place. ` +
      `Set blanks: MOVE_UP if their places do not matter, or ${otherWay}.`,
  );
}
