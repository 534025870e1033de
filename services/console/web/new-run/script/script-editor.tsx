import { javascript } from '@codemirror/lang-javascript';
import { useEffect, useRef, useState } from 'react';
import type { Job } from '#contracts/job';
import type { CheckScriptResponse, OutlineEntry, SourcePosition } from '#contracts/script';
import { useRead } from '../../api/queries';
import type { Sent } from '../../api/types';
import { CodeEditor, type Cursor, type EditorHandle } from '../../editor/code-editor';
import { useForm } from '../form';
import type { JobText, Path } from '../job-text';
import { plural } from '../../ui/format';
import { Problem } from '../../ui/states';
import { RecordTypes } from './record-types';
import { Routes } from './routes';

export const FIRST_SCRIPT = `import type { Context, Row } from 'rowcall/script';

export function consume(row: Row, ctx: Context) {
  ctx.route(row);
}
`;

const GROUPS = { HOOK: 'Hooks', FUNCTION: 'Functions', VARIABLE: 'Variables', TYPE: 'Types' };
const TYPESCRIPT = javascript({ typescript: true });

/** `request` is the job as the server last read it. The script is checked against its rows, as a run checks it. */
export function ScriptEditor({ request }: { request?: Sent<Job> }) {
  const { job, set, problems: inJobFile } = useForm();
  const editor = useRef<EditorHandle>(null);
  const [cursor, setCursor] = useState<Cursor>({ line: 1, column: 1, position: 0 });
  const [outlined, setOutlined] = useState(true);
  const { file, path } = mainFileOf(job);

  const { script, input, routes, parameters, variables } = request ?? {};
  const checked = { script, input, routes, parameters, variables };
  const check = useRead('scripts', 'checkScript', { job: checked }, { enabled: script !== undefined, once: true });
  const { problems = [], outline = [], moduleState } = check.data ?? {};
  useNamedRoutes(check.data);

  const isHere = (position?: SourcePosition): position is SourcePosition => position?.file === file;
  const jump = (position?: SourcePosition) => isHere(position) && editor.current?.jumpTo(position);
  const isBehind = path && (script?.source ?? script?.files?.[file]) !== job.string(path);
  const isUnchecked = check.isError || (isBehind && inJobFile.length > 0);
  const checking = !isUnchecked && (isBehind || check.isFetching);
  const verdict = isUnchecked
    ? 'Not checked'
    : problems.length > 0
      ? plural(problems.length, 'problem')
      : 'It compiles';
  return (
    <>
      <div className="editor">
        {path ? (
          <CodeEditor
            ref={editor}
            label="Script"
            language={TYPESCRIPT}
            text={job.string(path)}
            marks={problems.flatMap(({ position, message }) => (isHere(position) ? { ...position, message } : []))}
            onText={(source) => set(path, source)}
            onCursor={setCursor}
          />
        ) : (
          <p className="muted aside grow">The code is in {file}, in the server's --files folder.</p>
        )}
        {path && outlined && <Outline entries={outline.filter(({ position }) => isHere(position))} onJump={jump} />}
        <footer>
          <span
            role="status"
            className={`grow ${checking ? 'muted' : `toned ${problems.length > 0 || isUnchecked ? 'bad' : 'good'}`}`}
          >
            {checking ? 'Checking…' : verdict}
          </span>
          <span className="muted">
            Line {cursor.line}, column {cursor.column}, position {cursor.position}
          </span>
          <button className="quiet" onClick={() => setOutlined(!outlined)}>
            {outlined ? 'Hide' : 'Show'} the outline
          </button>
        </footer>
      </div>
      <Problem error={check.error} />
      {check.data && problems.length === 0 && (
        <p className="muted aside">
          {moduleState
            ? `It has module state (${moduleState.file === file ? 'line ' : `${moduleState.file}:`}${moduleState.line}), so an interrupted partition runs again from its start.`
            : 'It has no module state, so an interrupted partition resumes from its last checkpoint.'}
        </p>
      )}
      {problems.map(({ position, message }, index) => (
        <button key={index} className="problem" onClick={() => jump(position)}>
          <code className="bad toned">
            {position?.file !== file && `${position?.file}:`}
            {position?.line}:{position?.column}
          </code>{' '}
          {message}
        </button>
      ))}
      <Routes computed={check.data?.computedRoutes ?? false} />
      <RecordTypes />
    </>
  );
}

/** What problems call the main file, and where its code is in the job file. A command sends its code as `files`. */
function mainFileOf(job: JobText): { file: string; path?: Path } {
  const file = job.string(['script', 'file']);
  if (!file) return { file: 'script.source.ts', path: ['script', 'source'] };
  const path = ['script', 'files', file];
  return { file, path: job.has(path) ? path : undefined };
}

/** Declares each route as the script comes to name it, and drops it with its last use unless it has settings. */
function useNamedRoutes(check: Pick<CheckScriptResponse, 'routes' | 'malformed' | 'computedRoutes'> | undefined) {
  const { edit } = useForm();
  const named = useRef<string[]>([]);
  useEffect(() => {
    if (!check || check.malformed) return;
    const [before, now] = [named.current, check.routes.filter(Boolean)];
    named.current = now;
    edit((job) => {
      const gone = before.filter((route) => !now.includes(route) && job.keys(['routes', route]).length === 0);
      const added = now.filter((route) => !before.includes(route) && !job.has(['routes', route]));
      const rest = check.computedRoutes
        ? job
        : gone.reduce((text, route) => text.with(['routes', route], undefined), job);
      return added.reduce((text, route) => text.with(['routes', route], {}), rest);
    });
  }, [check]);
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
