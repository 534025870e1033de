import { unescape } from 'node:querystring';
import type { HttpCall } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { MASK, namesCredential } from '#job/jobs/credentials';
import { maskUrlLiterals, sendsCredentials } from '#job/jobs/literals';
import type { Cell } from '#rows/cell';
import { BadValue, checkUpFront } from '../../mapping/bad-value';
import type { Scope } from '../../mapping/scope';
import type { Source } from '../../mapping/source';
import type { Piece } from '../../mapping/piece';
import type { Secrets } from '#job/secrets/secrets';
import { quoted } from '#rows/values/value-error';
import { AllowedHosts } from './allowed-hosts';

export interface Address {
  origin: string;
  /** With the query. */
  path: string;
  /** The Authorization header that `user:password@` in the URL stands for. */
  basicAuth: string | undefined;
}

/** An address as far as the head of the template gives it. */
interface Head extends Address {
  /** The query of a URL that a column gave, which goes after the rest of the template. */
  search?: string;
}

type ColumnPiece = Extract<Piece, { column: unknown }>;

const PART_OF_A_HOST = /^[\p{L}\p{N}._-]+$/u;
const THROUGH_HOST = /^https?:\/\/[^/?#]*(?=[/?#])/i;
const DOT_SEGMENT = /\/(\.|%2e){1,2}(?=\/|$)/i;

/** A job's URL and query. Whatever a cell holds, it stays one value in the place that the template gives it. */
export class UrlTemplate {
  readonly url: Source;
  readonly query: [name: string, source: Source][];
  readonly allowed: AllowedHosts;
  /** Undefined if a column chooses it. */
  readonly origin: string | undefined;
  /** The pieces up to the end of the host. They are not encoded, so that a variable can hold a whole base URL. */
  private readonly head: readonly Piece[];
  private readonly tail: readonly Piece[];
  /** The entries of the query that name a column, if the URL itself names none. */
  private readonly filters: UrlTemplate['query'];
  private readonly hasFixedHead: boolean;
  private readonly secrets: Secrets;
  private readonly sendsCredentials: boolean;
  private parsedHead: (Head & { secrets: number }) | undefined;

  constructor(scope: Scope, call: HttpCall) {
    this.secrets = scope.secrets;
    this.url = scope.callTemplate(call.url.trim(), 'http.url');
    this.query = Object.entries(call.query).map(([name, text]) => [
      name,
      scope.callTemplate(text, `http.query.${name}`),
    ]);
    this.filters = this.url.isStatic ? this.query.filter(([, source]) => !source.isStatic) : [];
    this.allowed = new AllowedHosts(call.allowHosts);
    this.sendsCredentials = sendsCredentials(scope.job);
    const headLength = this.measureHead();
    this.head = this.url.pieces.slice(0, headLength);
    this.tail = this.url.pieces.slice(headLength);
    this.hasFixedHead = !this.head.some((piece) => 'column' in piece);
    if (this.hasFixedHead) {
      checkUpFront(() => this.address(scope.columns.all.map(() => 'x')));
      this.origin = this.fixedHead().origin;
    } else if (this.allowed.allowsAnyHost && this.sendsCredentials) {
      throw new InvalidError(
        `http.allowHosts has "*", so a row could send the job's headers and credentials anywhere. List the hosts.`,
      );
    }
  }

  /** @throws RowError */
  address(cells: readonly Cell[]): Address {
    const { origin, basicAuth, path: start, search } = this.headFor(cells);
    let path = start;
    for (const piece of this.tail) {
      const text = this.url.textOf(piece, cells);
      if (text === '' && !path.includes('?')) {
        const what = 'column' in piece ? `Column "${piece.column.name}"` : 'A variable or parameter';
        throw new BadValue(`${what} is empty, which would change the path of the URL.`);
      }
      path += 'text' in piece ? encodeLiteral(text) : encodeValue(text);
    }
    path = before('#', path);
    // Encoding cannot help here: servers and proxies resolve %2E%2E just as they do "..".
    if (DOT_SEGMENT.test(before('?', path))) {
      throw new BadValue('The path of the URL has a "." or ".." segment, which would lead elsewhere.');
    }
    if (search) path += path.includes('?') ? `&${search.slice(1)}` : search;
    return { origin, basicAuth, path: this.withQuery(path, cells, (_, source) => encodeValue(source.text(cells))) };
  }

  describe(cells: readonly Cell[]): string {
    const shown = this.url.pieces.map((piece, at) => {
      if ('secret' in piece) return MASK;
      const text = this.url.textOf(piece, cells);
      return at < this.head.length || 'text' in piece ? text : encodeValue(text);
    });
    return this.withQuery(maskUrl(shown.join('')), cells, (name, source) => encodeValue(source.shown(name, cells)));
  }

  private measureHead(): number {
    let text = '';
    let chooser: string | undefined;
    for (const [at, piece] of this.url.pieces.entries()) {
      if (THROUGH_HOST.test(text)) return at;
      if (!('column' in piece)) {
        const more = this.url.textOf(piece, []);
        if (chooser !== undefined && /^[^/?#]*@/.test(more)) {
          throw new InvalidError(`http.url: column "${chooser}" cannot give the user or the password.`);
        }
        text += more;
        continue;
      }
      chooser = piece.column.name;
      if (at > 0 && !/^https?:\/\//i.test(text))
        throw new InvalidError('http.url must start with http:// or https://.');
      if (this.allowed.isEmpty) {
        throw new InvalidError(
          `http.url: column "${chooser}" cannot choose the scheme, host or port. ` +
            'Start with http:// or https://, the host and a "/", or list the hosts that it may name in http.allowHosts.',
        );
      }
      if (at === 0) return 1;
      text += 'x';
    }
    return this.url.pieces.length;
  }

  /** @throws RowError */
  private headFor(cells: readonly Cell[]): Head {
    if (this.hasFixedHead) return this.fixedHead();
    const [first] = this.head;
    const head = first && 'column' in first ? this.link(first, cells) : this.withHostFrom(cells);
    const objection = this.allowed.objectionTo(new URL(head.origin), this.sendsCredentials);
    if (objection) throw new BadValue(objection);
    return head;
  }

  private fixedHead(): Head {
    // It can change between rows only if it holds a secret.
    if (this.parsedHead?.secrets === this.secrets.version) return this.parsedHead;
    const text = this.head.map((piece) => this.url.textOf(piece, [])).join('');
    this.parsedHead = { ...this.parseHead(text), secrets: this.secrets.version };
    return this.parsedHead;
  }

  /** For a column that gives the whole URL. */
  private link(piece: ColumnPiece, cells: readonly Cell[]): Head {
    const text = this.url.textOf(piece, cells).trim();
    // The parser would drop a line break and mend "https:/", and so call a URL that the row does not have.
    const url = /^https?:\/\/[^/\\][^\t\r\n]*$/i.test(text) ? URL.parse(text) : null;
    if (!url)
      throw new BadValue(`Column "${piece.column.name}" is ${quoted(text)}, which is not an http or https URL.`);
    if (url.username || url.password) {
      throw new BadValue(`Column "${piece.column.name}" has a URL with a user or password, which is not allowed.`);
    }
    const [next] = this.tail;
    const goesOn = next && 'text' in next && next.text.startsWith('/');
    const path = goesOn ? url.pathname.replace(/\/$/, '') : url.pathname;
    return { origin: url.origin, basicAuth: undefined, path, search: url.search };
  }

  /** For columns that give the host or a part of it. */
  private withHostFrom(cells: readonly Cell[]): Head {
    const texts = this.head.map((piece) => {
      const text = this.url.textOf(piece, cells);
      if (!('column' in piece) || PART_OF_A_HOST.test(text)) return text;
      throw new BadValue(`Column "${piece.column.name}" is ${quoted(text)}, which cannot be part of a host name.`);
    });
    return this.parseHead(texts.join(''));
  }

  /**
   * Where only `http.query` names the row's columns, a request without those entries would be about every record. So one
   * of them must have a value, or with `needsAll`, each. @throws RowError
   */
  requireFilters(cells: readonly Cell[], needsAll: boolean): void {
    const { filters } = this;
    const empty = filters.filter(([, source]) => source.text(cells) === '');
    if (empty.length === 0 || (!needsAll && empty.length < filters.length)) return;
    throw new BadValue(
      `http.query.${empty[0]![0]} is empty, and without it the request would take in more than this row. ` +
        'If it may be empty, write it in http.url.',
    );
  }

  private parseHead(text: string): Head {
    const base = THROUGH_HOST.exec(`${text}/`)?.[0] ?? '';
    if (!URL.canParse(base) || base.includes('\\')) {
      const shown = maskUrlLiterals(text);
      throw new BadValue(`http.url "${shown}" is not a URL such as https://example.com/customers/{id}.`);
    }
    const { origin, username, password } = new URL(base);
    const rest = encodeLiteral(text.slice(base.length));
    const basicAuth = username || password ? this.basicAuth(`${username}:${password}`) : undefined;
    return { origin, basicAuth, path: rest.startsWith('/') ? rest : `/${rest}` };
  }

  private basicAuth(login: string): string {
    const encoded = Buffer.from(unescape(login)).toString('base64');
    this.secrets.conceal(encoded);
    return `Basic ${encoded}`;
  }

  private withQuery(url: string, cells: readonly Cell[], valueOf: (name: string, source: Source) => string): string {
    let whole = url;
    for (const [name, source] of this.query) {
      if (!source.isStatic && source.text(cells) === '') continue;
      whole += `${whole.includes('?') ? '&' : '?'}${encodeValue(name)}=${valueOf(name, source)}`;
    }
    return whole;
  }
}

/** Hides the password of a URL or its template, and the query parameters that are credentials. */
export function maskUrl(url: string): string {
  return url
    .replace(/^(\w+:\/\/[^/?#:]*:)[^/?#]*@/, `$1${MASK}@`)
    .replaceAll(/(?<=[?&])([^=&]+)=[^&]*/g, (pair, name: string) => (namesCredential(name) ? `${name}=${MASK}` : pair));
}

function encodeValue(text: string): string {
  // The round trip through bytes replaces half a surrogate pair, which would make the encoder throw.
  return encodeURIComponent(/[\ud800-\udfff]/.test(text) ? Buffer.from(text).toString() : text);
}

/** The template's own text keeps its structure and its escapes, and loses only what no URL can hold. */
function encodeLiteral(text: string): string {
  return text.replaceAll(/[^!-~]+|["<>\\^`{|}]/g, encodeValue);
}

function before(mark: string, text: string): string {
  const at = text.indexOf(mark);
  return at < 0 ? text : text.slice(0, at);
}
