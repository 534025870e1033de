import type { Variable_Type } from '#contracts/job';
import type { Draft, DraftProps } from '../new-run/draft';
import { words } from '../ui/format';

type Type = Draft['recordTypes'][number];

const FIELD_TYPES: Variable_Type[] = ['INTEGER', 'REAL', 'LOGICAL', 'DATE_TIME', 'VARIANT'];

/** The input's columns down the side, and the record types across the top. */
export function RecordTypes({ draft: { recordTypes, recordTypeColumn }, edit, columns }: DraftProps) {
  const change = (type: Type, changes: Partial<Type>) =>
    edit({ recordTypes: recordTypes.map((each) => (each === type ? { ...type, ...changes } : each)) });
  const add = () =>
    edit({
      recordTypes: [
        ...recordTypes,
        { name: `Type${recordTypes.length + 1}`, when: '', columns: [], fields: {}, nullable: [] },
      ],
    });
  return (
    <details>
      <summary>Record types</summary>
      {recordTypes.length > 0 && (
        <div className="scroll">
          <table>
            <thead>
              <tr>
                <th>Column</th>
                {recordTypes.map((type, index) => (
                  <th key={index}>
                    <input
                      size={12}
                      aria-label="Name of the type"
                      value={type.name}
                      onChange={({ target }) => change(type, { name: target.value })}
                    />{' '}
                    {recordTypeColumn && (
                      <input
                        size={10}
                        aria-label={`Value that marks ${type.name}`}
                        placeholder={`when ${type.name}`}
                        value={type.when}
                        onChange={({ target }) => change(type, { when: target.value })}
                      />
                    )}
                    <button
                      className="quiet"
                      aria-label={`Remove ${type.name}`}
                      onClick={() => edit({ recordTypes: recordTypes.filter((each) => each !== type) })}
                    >
                      ×
                    </button>
                  </th>
                ))}
                <th className="wide" />
              </tr>
            </thead>
            <tbody>
              {columns.map((column) => (
                <tr key={column}>
                  <td>{column}</td>
                  {recordTypes.map((type, index) => (
                    <FieldType key={index} type={type} column={column} onChange={(changes) => change(type, changes)} />
                  ))}
                  <td />
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      <div className="body fields">
        <button disabled={columns.length === 0} onClick={add}>
          Add a record type
        </button>
        {recordTypes.length > 0 ? (
          <label className="check">
            Told apart by
            <select value={recordTypeColumn} onChange={({ target }) => edit({ recordTypeColumn: target.value })}>
              <option value="">no column</option>
              {columns.map((column) => (
                <option key={column}>{column}</option>
              ))}
            </select>
          </label>
        ) : (
          <span className="check muted">
            It turns the input's cells into numbers and dates before the script sees them.
          </span>
        )}
      </div>
    </details>
  );
}

function FieldType({
  type: { name, fields, nullable },
  column,
  onChange,
}: {
  type: Type;
  column: string;
  onChange: (changes: Partial<Type>) => void;
}) {
  const { [column]: current, ...others } = fields;
  const otherNullable = nullable.filter((each) => each !== column);
  const choose = (value: string) =>
    onChange(
      value ? { fields: { ...others, [column]: value as Variable_Type } } : { fields: others, nullable: otherNullable },
    );
  return (
    <td>
      <select
        aria-label={`Type of ${column} in ${name}`}
        value={current ?? ''}
        onChange={({ target }) => choose(target.value)}
      >
        <option value="">Text</option>
        {FIELD_TYPES.map((each) => (
          <option key={each} value={each}>
            {words(each)}
          </option>
        ))}
      </select>{' '}
      {current && (
        <label className="check">
          <input
            type="checkbox"
            checked={nullable.includes(column)}
            onChange={({ target }) => onChange({ nullable: target.checked ? [...nullable, column] : otherNullable })}
          />{' '}
          may be empty
        </label>
      )}
    </td>
  );
}
