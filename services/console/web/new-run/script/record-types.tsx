import { useState } from 'react';
import { useForm } from '../form';
import { TYPE_CHOICES } from '../input-step';
import { Choice, Section, Select, useSetting } from '../settings';

const TYPES = ['script', 'recordTypes'];

/** The input's columns down the side, and the record types across the top. */
export function RecordTypes() {
  const { job, columns, set } = useForm();
  const names = job.keys(TYPES);
  const unused = Array.from({ length: names.length + 1 }, (_, i) => `Type${i + 1}`).find((it) => !names.includes(it))!;
  return (
    <Section title="Record types" holds={['script.recordTypes']}>
      {names.length > 0 && (
        <div className="scroll">
          <table>
            <thead>
              <tr>
                <th>Column</th>
                {names.map((name, index) => (
                  <TypeHeading key={index} name={name} />
                ))}
                <th className="wide" />
              </tr>
            </thead>
            <tbody>
              {columns.map((column) => (
                <tr key={column}>
                  <td>{column}</td>
                  {names.map((name, index) => (
                    <FieldType key={index} name={name} column={column} />
                  ))}
                  <td />
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      <div className="body fields">
        <button disabled={columns.length === 0} onClick={() => set([...TYPES, unused], {})}>
          Add a record type
        </button>
        {names.length > 0 ? (
          <Choice
            label="Told apart by"
            at="script.recordTypeColumn"
            choices={{ '': 'no column', ...Object.fromEntries(columns.map((column) => [column, column])) }}
          />
        ) : (
          <span className="check muted">
            It turns the input's cells into numbers and dates before the script sees them.
          </span>
        )}
      </div>
    </Section>
  );
}

function TypeHeading({ name }: { name: string }) {
  const { job, set } = useForm();
  const when = useSetting([...TYPES, name, 'when']);
  // On its way, a name may be empty or that of another type.
  const [typed, setTyped] = useState<string>();
  function rename(next: string) {
    setTyped(next);
    const names = job.keys(TYPES);
    if (!next || names.includes(next)) return;
    set(TYPES, Object.fromEntries(names.map((each) => [each === name ? next : each, job.get([...TYPES, each])])));
  }
  return (
    <th>
      <input
        size={12}
        aria-label="Name of the type"
        value={typed ?? name}
        onChange={({ target }) => rename(target.value)}
        onBlur={() => setTyped(undefined)}
      />{' '}
      {job.has(['script', 'recordTypeColumn']) && (
        <input size={10} aria-label={`Value that marks ${name}`} placeholder={`when ${name}`} {...when.input} />
      )}
      <button className="quiet" aria-label={`Remove ${name}`} onClick={() => set([...TYPES, name], undefined)}>
        ×
      </button>
    </th>
  );
}

function FieldType({ name, column }: { name: string; column: string }) {
  const { job, set } = useForm();
  const [type, nullable] = [
    [...TYPES, name, 'fields', column],
    [...TYPES, name, 'nullable'],
  ];
  const mayBeEmpty = job.list(nullable).includes(column);
  function toggle() {
    const next = mayBeEmpty ? job.list(nullable).filter((each) => each !== column) : [...job.list(nullable), column];
    set(nullable, next.length > 0 ? next : undefined);
  }
  return (
    <td>
      <Select label={`Type of ${column} in ${name}`} path={type} choices={TYPE_CHOICES} />{' '}
      {(job.has(type) || mayBeEmpty) && (
        <label className="check">
          <input type="checkbox" checked={mayBeEmpty} onChange={toggle} /> may be empty
        </label>
      )}
    </td>
  );
}
