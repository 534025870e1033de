import type { Alias, Document, LineCounter, Node } from 'yaml';
import { InvalidError } from '#platform/errors';

/** Aliases of aliases multiply, so a few lines could otherwise stand for more values than memory holds. */
const MAX_ALIAS_USES = 1000;

/** A fault at a known line of a job file. */
export class JobFileError extends InvalidError {
  constructor(
    path: string,
    readonly line: number,
    readonly complaint: string,
  ) {
    super(`${path}, line ${line}: ${complaint}`);
  }
}

/** A parsed job file, which knows its lines and follows its aliases. */
export class JobDocument {
  private aliasUses = 0;

  constructor(
    private readonly path: string,
    private readonly document: Document,
    private readonly lineCounter: LineCounter,
  ) {}

  lineAt(offset: number): number {
    return this.lineCounter.linePos(offset).line;
  }

  error(offset: number, message: string): InvalidError {
    return new JobFileError(this.path, this.lineAt(offset), message);
  }

  resolve(alias: Alias): Node {
    const offset = alias.range?.[0] ?? 0;
    const name = alias.source;
    const target = alias.resolve(this.document);
    if (!target?.range)
      throw this.error(offset, `no &${name} comes before *${name}. If it is text, put quotes around it.`);
    if (offset < target.range[1]) throw this.error(offset, `*${name} is inside the value that it stands for.`);
    if (++this.aliasUses > MAX_ALIAS_USES) throw this.error(offset, `aliases are used over ${MAX_ALIAS_USES} times.`);
    return target;
  }
}
