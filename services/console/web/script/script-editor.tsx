import type { EditorView } from 'codemirror';
import { useEffect, useRef, useState } from 'react';
import type { OutlineEntry, SourcePosition } from '#contracts/script';
import { useRead } from '../api/queries';
import { scriptOf, type DraftProps } from '../new-run/draft';
import { plural } from '../ui/format';
import { Problem } from '../ui/states';
import { jumpTo, markProblems, openEditor, type Cursor } from './code-mirror';
import { RecordTypes } from './record-types';

const GROUPS = { HOOK: 'Hooks', FUNCTION: 'Functions', VARIABLE: 'Variables', TYPE: 'Types' };
const TYPING_PAUSE_MS = 400;

export function ScriptEditor(form: DraftProps) {
  const { draft, edit, columns } = form;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [cursor, setCursor] = useState<Cursor>({ line: 1, column: 1, position: 0 });
  // The editor owns the text from here on, so it is opened only once.
  useEffect(() => {
    const opened = (view.current = openEditor(host.current!, draft.source, (source) => edit({ source }), setCursor));
    return () => opened.destroy();
  }, []);

  const settled = useSettled(draft);
  const check = useRead('scripts', 'checkScript', { script: scriptOf(settled), columns });
  const { problems = [], outline = [], moduleState } = check.data ?? {};
  useEffect(
    () => markProblems(view.current!, check.data?.problems.filter(({ position }) => isHere(position)) ?? []),
    [check.data],
  );
  useEffect(() => {
    if (!check.data || check.data.malformed) return;
    const routes = check.data.computedRoutes ? ['', ...check.data.routes] : check.data.routes;
    if (JSON.stringify(routes) !== JSON.stringify(draft.routes)) edit({ routes });
  }, [check.data]);
  const jump = (position?: SourcePosition) => position && isHere(position) && jumpTo(view.current!, position);

  const checking = settled !== draft || check.isFetching;
  const verdict = check.isError
    ? 'Not checked'
    : problems.length > 0
      ? plural(problems.length, 'problem')
      : 'It compiles';
  return (
    <>
      <div className="editor">
        <div ref={host} />
        <Outline entries={outline.filter(({ position }) => isHere(position))} onJump={jump} />
        <footer>
          <span
            role="status"
            className={checking ? 'muted' : `toned ${problems.length > 0 || check.isError ? 'bad' : 'good'}`}
          >
            {checking ? 'Checking…' : verdict}
          </span>
          <span className="muted">
            Line {cursor.line}, column {cursor.column}, position {cursor.position}
          </span>
        </footer>
      </div>
      <Problem error={check.error} />
      {check.data && problems.length === 0 && (
        <p className="muted">
          {moduleState
            ? `It has module state (${isHere(moduleState) ? 'line ' : `${moduleState.file}:`}${moduleState.line}), so an interrupted partition runs again from its start.`
            : 'It has no module state, so an interrupted partition resumes from its last checkpoint.'}
        </p>
      )}
      {problems.map(({ position, message }, index) => (
        <button key={index} className="problem" onClick={() => jump(position)}>
          <code className="bad toned">
            {!isHere(position) && `${position?.file}:`}
            {position?.line}:{position?.column}
          </code>{' '}
          {message}
        </button>
      ))}
      <RecordTypes {...form} />
    </>
  );
}

function Outline({ entries, onJump }: { entries: OutlineEntry[]; onJump: (position?: SourcePosition) => void }) {
  return (
    <nav aria-label="Outline">
      {Object.entries(GROUPS).map(([kind, title]) => {
        const group = entries.filter((entry) => entry.kind === kind);
        return (
          group.length > 0 && (
            <div key={kind}>
              <h3>{title}</h3>
              {group.map(({ name, position }, index) => (
                <button key={index} className="quiet" onClick={() => onJump(position)}>
                  {name}
                </button>
              ))}
            </div>
          )
        );
      })}
    </nav>
  );
}

/** Whether a place is in the edited text, and not in a file that it imports from the server. */
function isHere(position?: SourcePosition): boolean {
  return position?.file === 'script.source.ts';
}

function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
