import { isJson } from './json-tree';
import type { Piece } from './piece';

/** Where a placeholder stands in a template that spells JSON: inside a string, or in place of a whole value. */
export type Slot = 'quoted' | 'bare';

/** A template that is JSON once its placeholders are filled, such as `{"name": "{name}", "age": {age}}`. */
export interface JsonSpelling {
  /** One for each piece, and undefined for the template's own text. */
  slots: (Slot | undefined)[];
  /** Valid JSON, in whose strings `MARK` stands for the placeholders. A bare one has a string to itself. */
  skeleton: string;
}

/** Captures the index of a piece. U+FDD0 is a noncharacter, which Unicode sets aside for such internal use. */
export const MARK = /\uFDD0(\d+)\uFDD0/;

/** Undefined if the template is not JSON with one value or one part of a string in each placeholder. */
export function jsonSpelling(pieces: readonly Piece[]): JsonSpelling | undefined {
  let skeleton = '';
  let inString = false;
  const slots = pieces.map((piece, at): Slot | undefined => {
    if ('text' in piece) {
      skeleton += piece.text;
      for (const [token] of piece.text.matchAll(/\\.|"/gs)) if (token === '"') inString = !inString;
      return undefined;
    }
    skeleton += inString ? `\uFDD0${at}\uFDD0` : `"\uFDD0${at}\uFDD0"`;
    return inString ? 'quoted' : 'bare';
  });
  return isJson(skeleton) ? { slots, skeleton } : undefined;
}

/** A value as it is written in its slot, where it cannot end a string or add a member. */
export function fillSlot(slot: Slot, text: string): string {
  if (slot === 'quoted') return JSON.stringify(text).slice(1, -1);
  if (text.trim() === '') return 'null';
  return isJson(text) ? text.trim() : JSON.stringify(text);
}
