import type { FieldSource } from '#contracts/run';
import type { DraftProps } from './draft';

interface Props extends DraftProps {
  /** The request's top-level fields. */
  fields: string[];
  /** What the dry run made of the mapping. */
  resolved: FieldSource[];
}

export function Mapping({ draft: { mapping }, edit, columns, fields, resolved }: Props) {
  const set = (field: string, source: string) => edit({ mapping: { ...mapping, [field]: source } });
  const sources = new Map(resolved.map(({ field, source }) => [field, source]));
  const typed = new Map(Object.entries(mapping));
  return (
    <>
      <datalist id="columns">
        {columns.map((column) => (
          <option key={column} value={column} />
        ))}
      </datalist>
      <table>
        <thead>
          <tr>
            <th>Request field</th>
            <th>Column or template</th>
            <th className="wide">In the dry run</th>
          </tr>
        </thead>
        <tbody>
          {[...new Set([...fields, ...typed.keys(), ...sources.keys()])].map((field) => (
            <tr key={field}>
              <td>
                <code>{field}</code>
              </td>
              <td>
                <input
                  list="columns"
                  size={32}
                  aria-label={`Source of ${field}`}
                  placeholder="the column of that name"
                  value={typed.get(field) ?? ''}
                  onChange={({ target }) => set(field, target.value)}
                />
              </td>
              <td className={sources.has(field) ? 'wide' : 'wide muted'}>{sources.get(field) ?? '–'}</td>
            </tr>
          ))}
          <tr>
            <td colSpan={3}>
              <input
                size={36}
                aria-label="Add a nested field"
                placeholder="Add a nested field, as in customer.id ↵"
                onKeyDown={({ key, currentTarget: input }) => {
                  if (key !== 'Enter' || !input.value) return;
                  set(input.value.trim(), '');
                  input.value = '';
                }}
              />
            </td>
          </tr>
        </tbody>
      </table>
    </>
  );
}
