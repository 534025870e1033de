import { InvalidError } from '#platform/errors';
import { MASK, namesCredential } from '#job/jobs/credentials';
import { type Cell, cellText } from '#rows/cell';
import type { Secrets } from '#job/secrets/secrets';
import type { Column } from '#rows/columns';
import { fillSlot, type JsonSpelling, jsonSpelling } from './json-spelling';
import type { Piece } from './piece';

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
    /** Set for a template that spells JSON, whose values are then escaped. */
    readonly spelling?: JsonSpelling,
  ) {
    const [first] = pieces;
    this.column = pieces.length === 1 && first && 'column' in first ? first.column : undefined;
    this.isStatic = !pieces.some((piece) => 'column' in piece);
  }

  /** Even where only text is expected, a template such as `{"name": "{name}"}` is JSON. `[{tag}]` is not. */
  static template(description: string, pieces: readonly Piece[], secrets: Secrets): Source {
    const looksLikeJson = /^\s*[[{].*"/s.test(ownText(pieces));
    return new Source(description, pieces, secrets, looksLikeJson ? jsonSpelling(pieces) : undefined);
  }

  /**
   * This source, for a field that reads it as JSON. `takesText` says that the field also takes what is not JSON.
   * @throws InvalidError if a cell could decide its structure.
   */
  asJson(field: string, takesText = false): Source {
    const own = ownText(this.pieces);
    if (this.spelling || !/["[{]/.test(own)) return this;
    const spelling = jsonSpelling(this.pieces);
    if (spelling) return new Source(this.description, this.pieces, this.secrets, spelling);
    if (this.isStatic || (takesText && !/^\s*(\[\s*)?\{/.test(own))) return this;
    throw new InvalidError(
      `${field}: the ${this.description} is not JSON. Each {name} in it must be a whole value, or inside quotes.`,
    );
  }

  /** Some of its pieces, as plain text. */
  part(pieces: readonly Piece[]): Source {
    return new Source(this.description, pieces, this.secrets);
  }

  describedAs(description: string): Source {
    return new Source(description, this.pieces, this.secrets, this.spelling);
  }

  read(cells: readonly Cell[]): Cell {
    return this.column ? cells[this.column.index] : this.text(cells);
  }

  text(cells: readonly Cell[]): string {
    let text = '';
    for (let at = 0; at < this.pieces.length; at++) text += this.placed(at, cells);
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

  /** Whether the job adds letters or digits to what the columns give. */
  get spellsValues(): boolean {
    return this.pieces.some((piece) => !('column' in piece) && /[\p{L}\p{N}]/u.test(this.textOf(piece, [])));
  }

  /** Whether the job gives a credential here, as the value of `name`. */
  isCredential(name: string): boolean {
    return this.holdsSecret || (this.isStatic && namesCredential(name));
  }

  /** The value of the header or query parameter `name`, fit to be shown. */
  shown(name: string, cells: readonly Cell[]): string {
    if (namesCredential(name) && !this.holdsSecret) return MASK;
    return this.pieces.map((piece, at) => ('secret' in piece ? MASK : this.placed(at, cells))).join('');
  }

  private placed(at: number, cells: readonly Cell[]): string {
    const text = this.textOf(this.pieces[at]!, cells);
    const slot = this.spelling?.slots[at];
    return slot ? fillSlot(slot, text) : text;
  }
}

function ownText(pieces: readonly Piece[]): string {
  return pieces.map((piece) => ('text' in piece ? piece.text : '')).join('');
}

/** The warning for a parameter whose field another source fills. */
export function outranked(parameter: string, field: string, rival: Source): string {
  return (
    `parameters.${parameter} is not sent, since ${rival.column ? rival.description : 'a template'} fills that field. ` +
    `To send it, set mapping: {${field}: ""}.`
  );
}
