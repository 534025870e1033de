const BYTE_ORDER_MARKS = Object.entries({ '\xEF\xBB\xBF': 'utf-8', '\xFF\xFE': 'utf-16le', '\xFE\xFF': 'utf-16be' });

/** The encoding that a text's byte order mark names, if it has one. `start` is its first bytes, as Latin-1. */
export function markedEncoding(start: string): string | undefined {
  return BYTE_ORDER_MARKS.find(([mark]) => start.startsWith(mark))?.[1];
}
