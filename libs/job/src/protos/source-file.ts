import type { FileDescriptorProto } from '@bufbuild/protobuf/wkt';
import { parse } from 'protobufjs';
import { InvalidError, messageOf } from '#platform/errors';
import { readText } from '#platform/files/read-text';
import { describeFile } from './describe';

const STRING_OR_COMMENT = /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\/\/.*|\/\*[^]*?\*\//g;

/** One parsed .proto file, which can say on which line something was written. */
export class SourceFile {
  readonly descriptor: FileDescriptorProto;
  readonly imports: string[];
  readonly missingImports: string[] = [];
  /** The text with its comments blanked out. The parser keeps no positions, so they are searched for in this. */
  private readonly code: string;

  /** @param name What other files import it as. */
  constructor(
    readonly path: string,
    name: string,
  ) {
    const text = readText(path);
    this.code = text.replace(STRING_OR_COMMENT, (match, string?: string) => string ?? match.replace(/./g, ' '));
    const syntax = /\b(?:syntax|edition)\s*=\s*["'](\w+)["']/.exec(this.code)?.[1] ?? 'proto2';
    try {
      const { root, package: packageName, imports = [], weakImports = [] } = parse(text, { keepCase: true });
      this.descriptor = describeFile(name, syntax, packageName ? root.define(packageName) : root);
      this.imports = [...imports, ...weakImports];
    } catch (cause) {
      throw syntaxError(path, cause);
    }
  }

  get usesCustomOptions(): boolean {
    return /(?:\boption|[[,])\s*\(/.test(this.code);
  }

  /** An error at the first place where a type or an import is named. */
  errorAt(name: string, problem: string): InvalidError {
    const at = this.code.search(new RegExp(`(?<![\\w./])${name.replace(/\W/g, '\\$&')}(?![\\w./])`));
    const line = at < 0 ? '' : `:${this.code.slice(0, at).split('\n').length}`;
    return new InvalidError(`${this.path}${line}: ${problem}`);
  }
}

function syntaxError(path: string, cause: unknown): InvalidError {
  const [, problem = messageOf(cause), line] = /^(.*) \(line (\d+)\)$/s.exec(messageOf(cause)) ?? [];
  const plain = problem
    .replace(/^illegal [\w ]+ 'null'/, 'unexpected end of file')
    .replace(/^illegal token/, 'unexpected');
  return new InvalidError(`${path}${line ? `:${line}` : ''}: ${plain}.`, { cause });
}
