import type { Layout } from '#contracts/dataset';

/**
 * The types of the columns of several parts of one input. A type holds only as far as the values fit it, but text can
 * fit a spelling of bytes by chance. So a column is bytes only if every part spells them in the same way.
 */
export function jointColumnTypes(parts: Layout[]): Layout['columnTypes'] {
  const types = Object.fromEntries(parts.flatMap(({ columnTypes }) => Object.entries(columnTypes)));
  return Object.fromEntries(
    Object.entries(types).filter(
      ([column, type]) => !type.endsWith('_BYTES') || parts.every(({ columnTypes }) => columnTypes[column] === type),
    ),
  );
}
