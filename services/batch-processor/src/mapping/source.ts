import { MASK, namesCredential } from '#platform/jobs/credentials';
import { type Cell, cellText } from '#platform/rows/cell';
import type { Secrets } from '../secrets/secrets';
import type { Column } from './columns';

/** A part of a template whose names are resolved. `value` came from a variable or a parameter. */
export type Piece = { text: string } | { value: string } | { secret: string } | { column: Column };

/** Where one value of a request comes from. */
export class Source {
  /** Set when the source is one column and nothing else, so that its cells keep their types. */
  readonly column: Column | undefined;
  /** Whether it is the same for every row. */
  readonly isStatic: boolean;

  constructor(
    /** In words, for the printed mapping and for errors. */
    readonly description: string,
    readonly pieces: readonly Piece[],
    private readonly secrets: Secrets,
  ) {
    const [first] = pieces;
    this.column = pieces.length === 1 && first && 'column' in first ? first.column : undefined;
    this.isStatic = !pieces.some((piece) => 'column' in piece);
  }

  read(cells: readonly Cell[]): Cell {
    return this.column ? cells[this.column.index] : this.text(cells);
  }

  text(cells: readonly Cell[]): string {
    let text = '';
    for (const piece of this.pieces) text += this.textOf(piece, cells);
    return text;
  }

  textOf(piece: Piece, cells: readonly Cell[]): string {
    if ('column' in piece) return cellText(cells[piece.column.index]);
    if ('secret' in piece) return this.secrets.get(piece.secret);
    return 'text' in piece ? piece.text : piece.value;
  }

  get holdsSecret(): boolean {
    return this.pieces.some((piece) => 'secret' in piece);
  }

  /** Whether the job gives a credential here, as the value of `name`. */
  isCredential(name: string): boolean {
    return this.holdsSecret || (this.isStatic && namesCredential(name));
  }

  /** The value of the header or query parameter `name`, fit to be shown. */
  shown(name: string, cells: readonly Cell[]): string {
    if (namesCredential(name) && !this.holdsSecret) return MASK;
    return this.pieces.map((piece) => ('secret' in piece ? MASK : this.textOf(piece, cells))).join('');
  }
}

/** The warning for a parameter whose field another source fills. */
export function outranked(parameter: string, field: string, rival: Source): string {
  return (
    `parameters.${parameter} is not sent, since ${rival.description} fills that field. ` +
    `To send it, set mapping: {${field}: ""}.`
  );
}
