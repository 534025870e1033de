import { decodeRow, type Row } from './block';
import { ByteSource, Char, type ByteSink } from './bytes';

/**
 * Walks through a block without decoding it, for code that copies plain cells straight into another format. Such code
 * may give up anywhere in a row, and then `decode` it.
 */
export class BlockScanner extends ByteSource {
  number = 0;
  line = 0;
  private start = -1;

  /** Moves to the first cell of the next row, if there is one. */
  nextRow(): boolean {
    this.at = this.start = this.start < 0 ? 0 : this.rowEnd() + 1;
    if (this.at >= this.bytes.length) return false;
    this.number = this.wholeNumber();
    this.line = this.wholeNumber();
    return true;
  }

  decode(): Row {
    return decodeRow(this.bytes.toString('utf8', this.start, this.rowEnd()));
  }

  get hasCell(): boolean {
    return this.bytes[this.at] === Char.Comma;
  }

  /** If the next cell is text, moves to its first character. */
  enterText(): boolean {
    const isText = this.hasCell && this.bytes[this.at + 1] === Char.Quote;
    if (isText) this.at += 2;
    return isText;
  }

  /** If the next cell is an object, an array or a long number, moves to the first character of its JSON, which is text. */
  enterJson(): boolean {
    const isJson = this.hasCell && this.bytes[this.at + 1] === Char.OpenBrace;
    if (isJson) this.at += ',{"json":"'.length;
    return isJson;
  }

  /** If all of a text has been read, moves past it. */
  leaveText(): boolean {
    if (!this.skip(Char.Quote)) return false;
    this.skip(Char.CloseBrace);
    return true;
  }

  /** If a text goes on with a quote or a backslash, takes that. */
  takeEscaped(): number | undefined {
    const byte = this.bytes[this.at + 1];
    if (this.bytes[this.at] !== Char.Backslash || (byte !== Char.Quote && byte !== Char.Backslash)) return undefined;
    this.at += 2;
    return byte;
  }

  /** Copies the next cell, which is not text, as a person would type it. False for an object, an array or a long number. */
  copyLiteral(sink: ByteSink): boolean {
    const initial = this.bytes[++this.at];
    if (initial === Char.N) this.at += 'null'.length;
    else if (initial === Char.OpenBrace) return false;
    while (!this.hasCell && this.bytes[this.at] !== Char.CloseBracket) sink.byte(this.byte());
    return true;
  }

  private wholeNumber(): number {
    let number = 0;
    for (let byte; (byte = this.bytes[++this.at]!) >= Char.Zero && byte <= Char.Nine;)
      number = 10 * number + (byte & 0xf);
    return number;
  }

  private rowEnd(): number {
    if (this.bytes[this.at + 1] === Char.Newline) return this.at + 1;
    const end = this.bytes.indexOf(Char.Newline, this.at);
    return end < 0 ? this.bytes.length : end;
  }
}
