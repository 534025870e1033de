import { useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { useForm } from './form';
import type { JobText, Path } from './job-text';

/** How a setting looks in a field, and what the field's text means. Undefined removes the setting. */
export interface Spelling {
  show(job: JobText, path: Path): string;
  read(typed: string): unknown;
}

/** An empty field leaves the setting out, so the empty text is typed as in a job file. */
const TEXT: Spelling = {
  show: (job, path) => (job.get(path) === '' ? '""' : job.string(path)),
  read: (typed) => (typed === '""' ? '' : typed || undefined),
};

export const TRIMMED: Spelling = { ...TEXT, read: (typed) => TEXT.read(typed.trim()) };

export const LIST: Spelling = {
  show: (job, path) => job.list(path).join(', '),
  read(typed) {
    const items = typed.split(',').flatMap((item) => item.trim() || []);
    return items.length > 0 ? items : undefined;
  },
};

/** One `name: value` on each line. */
export const LINES: Spelling = {
  show: (job, path) =>
    job
      .keys(path)
      .map((name) => `${name}: ${job.string([...path, name])}`)
      .join('\n'),
  read(typed) {
    const lines = typed.split('\n').filter((line) => line.trim());
    const pairs = lines
      .map((line) => line.split(/:(.*)/))
      .map(([name = '', value = '']) => [name.trim(), value.trim()]);
    return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
  },
};

/** The props of an input that shows a setting. While it has the focus it keeps what was typed, such as a last comma. */
export function useSetting(path: Path, spelling = TEXT) {
  const { job, set, problems } = useForm();
  const [typed, setTyped] = useState<string>();
  const line = job.lineOf(path);
  const problem = problems.find((each) => each.line === line)?.message;
  const input = {
    value: typed ?? spelling.show(job, path),
    spellCheck: false,
    autoComplete: 'off',
    'aria-invalid': problem !== undefined,
    onChange({ target: { value } }: { target: { value: string } }) {
      setTyped(value);
      set(path, spelling.read(value));
    },
    onBlur: () => setTyped(undefined),
  };
  return { input, problem };
}

interface Props {
  label: string;
  /** The setting's keys, with dots between them. */
  at: string;
  spelling?: Spelling;
  placeholder?: string;
  size?: 'small' | 'grow' | 'whole';
  /** Makes it a box of so many lines. */
  rows?: number;
}

export function Setting({ label, at, spelling, placeholder, size, rows }: Props) {
  const { input, problem } = useSetting(at.split('.'), spelling);
  const id = useId();
  const props = { ...input, id, placeholder, title: at, 'aria-describedby': problem && `${id}-problem` };
  return (
    <div className={`field ${size ?? ''}`}>
      <label htmlFor={id}>{label}</label>
      {rows ? <textarea rows={rows} {...props} /> : <input {...props} />}
      {problem && (
        <small id={`${id}-problem`} className="bad toned">
          {problem}
        </small>
      )}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  path: Path;
  /** The words for each value. "" leaves the setting out. */
  choices: Record<string, string>;
}

/** A value that the list lacks, as the job file may have, is offered too. */
export function Select({ label, path, choices }: ChoiceProps) {
  const { job, set } = useForm();
  const written = job.string(path);
  const value = Object.keys(choices).find((choice) => choice.toLowerCase() === written.toLowerCase()) ?? written;
  return (
    <select aria-label={label} value={value} onChange={({ target }) => set(path, target.value || undefined)}>
      {Object.entries({ ...choices, [value]: choices[value] ?? value }).map(([choice, words]) => (
        <option key={choice} value={choice}>
          {words}
        </option>
      ))}
    </select>
  );
}

export function Choice({ at, ...select }: Omit<ChoiceProps, 'path'> & { at: string }) {
  return (
    <div className="field" title={at}>
      <span>{select.label}</span>
      <Select path={at.split('.')} {...select} />
    </div>
  );
}

/** `value` is what a tick writes. */
export function Tick({ label, at, value = 'true' }: { label: string; at: string; value?: unknown }) {
  const { job, set } = useForm();
  const path = at.split('.');
  const checked = job.has(path) && !/^(false|null|~)$/i.test(job.string(path));
  return (
    <label className="check" title={at}>
      <input type="checkbox" checked={checked} onChange={() => set(path, checked ? undefined : value)} /> {label}
    </label>
  );
}

interface SectionProps {
  title: string;
  /** It unfolds once the job has one of these settings, so that nothing is sent from a folded box. */
  holds: string[];
  unfold?: boolean;
  children: ReactNode;
}

export function Section({ title, holds, unfold = false, children }: SectionProps) {
  const { job } = useForm();
  const details = useRef<HTMLDetailsElement>(null);
  const wanted = unfold || holds.some((at) => job.has(at.split('.')));
  useEffect(() => {
    if (wanted) details.current!.open = true;
  }, [wanted]);
  return (
    <details ref={details}>
      <summary>{title}</summary>
      {children}
    </details>
  );
}
