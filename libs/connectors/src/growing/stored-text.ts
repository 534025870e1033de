import { buffer } from 'node:stream/consumers';
import type { OpenFile } from '../locations/core/location';
import { bytesOf, CHUNK_BYTES } from '../locations/core/read-range';

/** Finds line ends by their place in a file. Nothing is decoded, since its end may lie inside a character. */
export class StoredText {
  /** Bytes in a CR or LF. */
  private readonly width: number;

  constructor(
    private readonly file: OpenFile,
    private readonly encoding: string,
    private readonly size: number,
  ) {
    this.width = encoding.startsWith('utf-16') ? 2 : 1;
  }

  /** Just after the last line end, or `start` if there is none after that. */
  async endOfLines(start: number): Promise<number> {
    for (let end = this.size - (this.size % this.width); end > start; end -= CHUNK_BYTES) {
      const from = Math.max(start, end - CHUNK_BYTES);
      const units = await this.units(from, end);
      const last = Math.max(units.lastIndexOf('\n'), units.lastIndexOf('\r'));
      if (last >= 0) return from + (last + 1) * this.width;
    }
    return start;
  }

  /** Where the line starts that comes `count` lines after the one at `start`. */
  async skipLines(start: number, count: number): Promise<number> {
    if (count === 0) return start;
    for (let from = start; from < this.size; from += CHUNK_BYTES) {
      // One more unit shows whether a CR at the border is half of a CRLF.
      const units = await this.units(from, from + CHUNK_BYTES + this.width);
      for (const { index } of units.matchAll(/\n|\r(?!\n)/g)) {
        if (index * this.width < CHUNK_BYTES && --count === 0) return from + (index + 1) * this.width;
      }
    }
    return this.size;
  }

  /**
   * Where the next line starts, given where reading stopped: the line end may have been written only since.
   * Undefined if the line itself has grown.
   */
  async nextLine(offset: number): Promise<number | undefined> {
    if (offset === 0 || offset === this.size) return offset;
    const around = await this.units(offset - this.width, offset + 2 * this.width);
    const end = /\r\n|\r|\n/.exec(around);
    return end && end.index <= 1 ? offset + (end.index + end[0].length - 1) * this.width : undefined;
  }

  /** One character for each code unit, of at most a chunk and a bit. */
  private async units(start: number, end: number): Promise<string> {
    const bytes = await buffer(bytesOf(this.file, start, Math.min(end, this.size - (this.size % this.width))));
    if (this.width === 1) return bytes.toString('latin1');
    return (this.encoding === 'utf-16be' ? bytes.swap16() : bytes).toString('utf16le');
  }
}
