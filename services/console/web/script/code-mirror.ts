import { javascript } from '@codemirror/lang-javascript';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { tags } from '@lezer/highlight';
import { basicSetup, EditorView } from 'codemirror';
import type { ScriptProblem, SourcePosition } from '#contracts/script';

/** Line and column count from 1, and the position is the number of characters before the cursor. */
export interface Cursor {
  line: number;
  column: number;
  position: number;
}

const THEME = EditorView.theme({
  '&': { height: '380px', color: 'var(--text)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { font: '13px/1.6 var(--mono)' },
  '.cm-cursor': { borderColor: 'var(--text)' },
  '.cm-gutters, .cm-panels, .cm-tooltip': {
    background: 'var(--page)',
    color: 'var(--muted)',
    borderColor: 'var(--line)',
  },
  '.cm-activeLine, .cm-activeLineGutter': { background: 'color-mix(in srgb, var(--busy) 7%, transparent)' },
  '.cm-selectionBackground': { background: 'var(--busy-track) !important' },
  '.cm-line:has(.cm-lintRange-error, .cm-lintPoint-error)': {
    background: 'color-mix(in srgb, var(--bad) 14%, transparent)',
  },
});

const COLORS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--latency)' },
  { tag: [tags.string, tags.regexp], color: 'var(--good)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
  { tag: [tags.typeName, tags.function(tags.definition(tags.variableName))], color: 'var(--busy)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

export function openEditor(
  host: HTMLElement,
  source: string,
  onSource: (source: string) => void,
  onCursor: (cursor: Cursor) => void,
): EditorView {
  const report = EditorView.updateListener.of(({ state: { doc, selection }, docChanged, selectionSet }) => {
    if (docChanged) onSource(doc.toString());
    if (!docChanged && !selectionSet) return;
    const position = selection.main.head;
    const { number, from } = doc.lineAt(position);
    onCursor({ line: number, column: position - from + 1, position });
  });
  return new EditorView({
    // In a shadow root it adopts a style sheet. Elsewhere it would add a <style>, which the security policy forbids.
    parent: host.attachShadow({ mode: 'open' }),
    doc: source,
    extensions: [
      basicSetup,
      javascript({ typescript: true }),
      syntaxHighlighting(COLORS),
      lintGutter(),
      THEME,
      report,
      EditorView.contentAttributes.of({ 'aria-label': 'Script' }),
    ],
  });
}

export function jumpTo(view: EditorView, position: SourcePosition): void {
  view.dispatch({ selection: { anchor: offsetOf(view, position) }, scrollIntoView: true });
  view.focus();
}

export function markProblems(view: EditorView, problems: ScriptProblem[]): void {
  const marks = problems.flatMap(({ position, message }) => {
    if (!position) return [];
    const from = offsetOf(view, position);
    return { from, to: view.state.wordAt(from)?.to ?? from, severity: 'error' as const, message };
  });
  view.dispatch(setDiagnostics(view.state, marks));
}

/** The text may have become shorter since it was checked. */
function offsetOf({ state: { doc } }: EditorView, { line, column }: SourcePosition): number {
  const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return Math.min(to, from + Math.max(0, column - 1));
}
