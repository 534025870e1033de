const [QUOTE, COMMA, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('",\\[]{}');

/** The one addition to JSON, for undefined. It starts like `null` and is as long, so code that skips bytes can skip both. */
export const NONE = 'none';

/**
 * Parses what `JSON.stringify` wrote: well formed, and with no white space. `JSON.parse` enters every short string in
 * V8's table of unique strings, which makes it several times slower on rows, whose cells are short and all differ.
 */
export function parseOwnJson(text: string): unknown {
  return new Parser(text).value();
}

class Parser {
  private at = 0;
  /** Where the next escape is, so that no string has to be searched for one. */
  private escape: number;

  constructor(private readonly text: string) {
    this.escape = text.indexOf('\\');
  }

  value(): unknown {
    switch (this.text.charCodeAt(this.at)) {
      case QUOTE:
        return this.string();
      case OPEN_ARRAY:
        return this.array();
      case OPEN_OBJECT:
        return this.object();
      default:
        return this.literal();
    }
  }

  private array(): unknown[] {
    const items = [];
    while (this.hasMember(CLOSE_ARRAY!, items.length === 0)) items.push(this.value());
    return items;
  }

  private object(): object {
    const object: Record<string, unknown> = {};
    for (let first = true; this.hasMember(CLOSE_OBJECT!, first); first = false) {
      const key = this.string();
      this.at++;
      const value = this.value();
      if (key !== '__proto__') object[key] = value;
      else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
    }
    return object;
  }

  /** Steps over the opening bracket, a comma or the closing bracket. */
  private hasMember(close: number, first: boolean): boolean {
    if (first && this.text.charCodeAt(this.at + 1) === close) this.at++;
    const mark = this.text.charCodeAt(this.at++);
    if (mark !== close && mark !== COMMA && !first) this.fail();
    return mark !== close;
  }

  private string(): string {
    const { text, at: start } = this;
    let end = text.indexOf('"', start + 1);
    if (end < 0) this.fail();
    if (this.escape < 0 || this.escape > end) {
      this.at = end + 1;
      return text.slice(start + 1, end);
    }
    end = this.escape;
    while (end < text.length && text.charCodeAt(end) !== QUOTE) end += text.charCodeAt(end) === BACKSLASH ? 2 : 1;
    this.at = end + 1;
    this.escape = text.indexOf('\\', this.at);
    return JSON.parse(text.slice(start, this.at)) as string;
  }

  private literal(): unknown {
    const { text, at: start } = this;
    for (; this.at < text.length; this.at++) {
      const code = text.charCodeAt(this.at);
      if (code === COMMA || code === CLOSE_ARRAY || code === CLOSE_OBJECT) break;
    }
    const token = text.slice(start, this.at);
    const number = token === '' ? NaN : Number(token);
    if (!Number.isNaN(number)) return number;
    return token === NONE ? undefined : JSON.parse(token);
  }

  private fail(): never {
    throw new SyntaxError(`Damaged JSON at position ${this.at}.`);
  }
}
