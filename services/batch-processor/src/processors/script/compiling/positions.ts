import ts from 'typescript';
import type { ScriptProblem, SourcePosition } from '#contracts/script';

const MAX_EXCERPT = 200;

export function positionOf(node: ts.Node): SourcePosition {
  return positionAt(node.getSourceFile(), node.getStart());
}

export function problemWith(node: ts.Node, message: string): ScriptProblem {
  return problemAt(node.getSourceFile(), node.getStart(), node.getWidth(), message);
}

export function problemAt(file: ts.SourceFile, start: number, length: number, message: string): ScriptProblem {
  const position = positionAt(file, start);
  // Of a very long line, only the part around the place is shown.
  const from = Math.max(start - position.column + 1, start - MAX_EXCERPT / 2);
  const line = file.text.slice(from, Math.min(file.getLineEndOfPosition(start), from + MAX_EXCERPT)).trimEnd();
  const lead = line.slice(0, start - from).replaceAll(/[^\t]/g, ' ');
  const marks = '^'.repeat(Math.max(1, Math.min(length, line.length - lead.length)));
  return { position, message, excerpt: `${line}\n${lead}${marks}` };
}

function positionAt(file: ts.SourceFile, offset: number): SourcePosition {
  const { line, character } = ts.getLineAndCharacterOfPosition(file, offset);
  return { file: file.fileName, line: line + 1, column: character + 1 };
}
