import type { HttpCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import type { Cell } from '#rows/cell';
import { BadValue, checkUpFront } from '../../mapping/bad-value';
import type { Scope } from '../../mapping/scope';
import type { Source } from '../../mapping/source';

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const FRAMING = new Set(['connection', 'content-length', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade']);

/** A job's headers. One whose value comes out empty is not sent. */
export class HeaderTemplates {
  /** Whether they are the same for every row. */
  readonly areStatic: boolean;
  private readonly sources: [name: string, source: Source][];

  constructor(scope: Scope, call: HttpCall) {
    this.sources = Object.entries(call.headers).map(([written, template]) => {
      const where = `http.headers.${written}`;
      const name = written.toLowerCase();
      if (!TOKEN.test(name)) throw new InvalidError(`http.headers: "${written}" is not a valid header name.`);
      if (FRAMING.has(name)) throw new InvalidError(`${where} cannot be set, since the connection depends on it.`);
      const source = scope.callTemplate(template, where);
      if (name === 'host' && !source.isStatic) throw new InvalidError(`${where}: a column cannot choose the host.`);
      if (source.isStatic) checkUpFront(() => headerValue(name, source.text([])));
      return [name, source];
    });
    this.areStatic = this.sources.every(([, source]) => source.isStatic);
  }

  /** Sets the row's headers over those already in `headers`. @throws RowError */
  fill(headers: Record<string, string>, cells: readonly Cell[]): void {
    for (const [name, source] of this.sources) {
      const text = source.text(cells);
      if (text) headers[name] = headerValue(name, text);
    }
  }

  describe(cells: readonly Cell[]): string[] {
    return this.sources
      .filter(([, source]) => source.text(cells))
      .map(([name, source]) => `[${name}: ${source.shown(name, cells)}]`);
  }
}

function headerValue(name: string, text: string): string {
  if (!/[^\t -~]/.test(text)) return text;
  // Headers are written one byte to a character, so other text has to be spelled out as its UTF-8 bytes.
  const bytes = Buffer.from(text).toString('latin1');
  if (!/[^\t -~\x80-\xff]/.test(bytes)) return bytes;
  throw new BadValue(`The value of http.headers.${name} has a line break or another control character.`);
}
