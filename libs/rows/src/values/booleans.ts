import { cellText, type Cell } from '../cell';
import { quoted, ValueError } from './value-error';

// A spreadsheet saves its booleans in the language of its menus.
const TRUE = ['true', 't', 'yes', 'y', 'on', '1', '1.0', 'wahr', 'vrai', 'verdadero', 'verdadeiro', 'vero', 'waar'];
const FALSE = ['false', 'f', 'no', 'n', 'off', '0', '0.0', 'falsch', 'faux', 'falso', 'onwaar'];

const MEANINGS = new Map([...TRUE, ...FALSE].map((word) => [word, TRUE.includes(word)]));

export function booleanOf(text: string): boolean | undefined {
  return MEANINGS.get(text.trim().toLowerCase());
}

export function readBoolean(cell: Cell): boolean {
  if (typeof cell === 'boolean') return cell;
  const meaning = booleanOf(cellText(cell));
  if (meaning === undefined) throw new ValueError(`${quoted(cell)} is not true or false`);
  return meaning;
}
