import { cellOf, cellText, type Cell } from '#rows/cell';
import { fold } from '#rows/names';
import { quoted } from '#rows/values/value-error';
import type { Scope } from '../../mapping/scope';
import type { Fields } from '../../targets/answer';
import type { Rejection } from '../../targets/target';
import { splitName } from './output';

/**
 * An update finds its row by the input's key. An item of a list or a stream may be about another row, so one that has a
 * key of its own must agree with the input, unless `output.fields` says which is meant.
 */
export function itemKeyCheck({ job: { output }, columns }: Scope) {
  const fields = (output?.fields ?? []).map((text) => splitName(text, columns));
  const isChosen = (key: string): boolean =>
    fields.some(
      ({ path, name }) => fold(name.replace(/^(input|reply)\./, '')) === fold(key) && fold(path) !== fold(key),
    );
  const open = output?.action === 'UPDATE' ? output.key.filter((key) => !isChosen(key)) : [];
  const keys = open.flatMap((key) => columns.find(key, 'output.key') ?? []);

  return (row: readonly Cell[], item: Fields = {}): Rejection | undefined => {
    for (const { name, index } of keys) {
      const own = cellOf(item[name] ?? Object.entries(item).find(([field]) => fold(field) === fold(name))?.[1]);
      if (cellText(own) === '' || plain(own) === plain(row[index])) continue;
      return {
        by: 'service',
        message: `An item's ${name} is ${quoted(own)} and the input's ${quoted(row[index])}.`,
        advice: ` Say which finds the row, with reply.${name} or input.${name} in output.fields.`,
        mayHaveTakenEffect: true,
      };
    }
    return undefined;
  };
}

/** A service may give 7 for 007. */
function plain(key: Cell): string {
  return cellText(key)
    .trim()
    .replace(/^0+(?=\d+$)/, '');
}
