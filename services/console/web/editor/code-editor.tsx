import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { Transaction, type Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';
import { basicSetup, EditorView } from 'codemirror';
import { useEffect, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef, type Ref } from 'react';

/** Counted from 1. With no column it is the whole line. */
export interface Place {
  line: number;
  column?: number;
}

/** The position is the number of characters before the cursor. */
export interface Cursor extends Required<Place> {
  position: number;
}

export interface Mark extends Place {
  message: string;
}

export interface EditorHandle {
  jumpTo(place: Place): void;
}

interface Props {
  ref: Ref<EditorHandle>;
  label: string;
  language: Extension;
  text: string;
  marks: Mark[];
  onText: (text: string) => void;
  onCursor?: (cursor: Cursor) => void;
}

const CONTROL = { background: 'var(--surface)', color: 'var(--text)', border: '1px solid var(--edge)' };

const THEME = EditorView.theme({
  '&': { height: '100%', color: 'var(--text)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { font: '13px/1.6 var(--mono)' },
  '.cm-cursor': { borderColor: 'var(--text)' },
  '.cm-gutters, .cm-panels, .cm-tooltip, .cm-foldPlaceholder': {
    background: 'var(--page)',
    color: 'var(--muted)',
    borderColor: 'var(--line)',
  },
  '.cm-textfield, .cm-button, .cm-button:active': { ...CONTROL, borderRadius: '5px', fontSize: '12px' },
  '.cm-panel.cm-search [name=close], .cm-dialog-close': { color: 'var(--text)' },
  '.cm-searchMatch': { background: 'color-mix(in srgb, var(--warn) 30%, transparent)' },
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
  {
    tag: [tags.typeName, tags.definition(tags.propertyName), tags.function(tags.definition(tags.variableName))],
    color: 'var(--busy)',
  },
  { tag: tags.comment, color: 'var(--muted)' },
]);

/** CodeMirror, showing `text` as an input shows its value. */
export function CodeEditor({ ref, label, language, text, marks, onText, onCursor }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const typed = useEffectEvent(onText);
  const moved = useEffectEvent((cursor: Cursor) => onCursor?.(cursor));

  useLayoutEffect(() => {
    const report = EditorView.updateListener.of(({ state: { doc, selection }, transactions, selectionSet }) => {
      if (transactions.some((it) => it.docChanged && !it.annotation(Transaction.remote))) typed(doc.toString());
      if (!selectionSet) return;
      const position = selection.main.head;
      const { number, from } = doc.lineAt(position);
      moved({ line: number, column: position - from + 1, position });
    });
    const labelled = EditorView.contentAttributes.of({ 'aria-label': label });
    const opened = (view.current = new EditorView({
      // In a shadow root it adopts a style sheet. Elsewhere it would add a <style>, which the security policy forbids.
      parent: host.current!.shadowRoot ?? host.current!.attachShadow({ mode: 'open' }),
      doc: text,
      extensions: [basicSetup, language, syntaxHighlighting(COLORS), lintGutter(), THEME, report, labelled],
    }));
    return () => opened.destroy();
  }, []);
  useLayoutEffect(() => show(view.current!, text), [text]);
  useEffect(() => mark(view.current!, marks), [JSON.stringify(marks)]);
  useImperativeHandle(ref, () => ({
    jumpTo(place) {
      view.current!.dispatch({ selection: { anchor: rangeOf(view.current!, place).from }, scrollIntoView: true });
      view.current!.focus();
    },
  }));
  return <div ref={host} className="code" />;
}

/** Replaces only the part that differs, so that the view stays where it is. */
function show(view: EditorView, text: string): void {
  const [old, next] = [view.state.doc.toString(), view.state.toText(text).toString()];
  if (old === next) return;
  const shared = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < shared && old[head] === next[head]) head++;
  while (head + tail < shared && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  view.dispatch({
    changes: { from: head, to: old.length - tail, insert: next.slice(head, next.length - tail) },
    annotations: Transaction.remote.of(true),
  });
}

function mark(view: EditorView, marks: Mark[]): void {
  const diagnostics = marks.map((it) => ({ ...rangeOf(view, it), severity: 'error' as const, message: it.message }));
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

/** The word at a place, or its line. The text may have become shorter since it was checked. */
function rangeOf({ state }: EditorView, { line, column }: Place): { from: number; to: number } {
  const { from, to, text } = state.doc.line(Math.max(1, Math.min(line, state.doc.lines)));
  if (column === undefined) return { from: to - text.trimStart().length, to };
  const start = Math.min(to, from + Math.max(0, column - 1));
  return { from: start, to: state.wordAt(start)?.to ?? start };
}
