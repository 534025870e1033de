import type { Column } from '#rows/columns';

/** A part of a template whose names are resolved. `value` came from a variable or a parameter. */
export type Piece = { text: string } | { value: string } | { secret: string } | { column: Column };
