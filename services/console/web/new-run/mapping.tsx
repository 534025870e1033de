import { useState } from 'react';
import type { FieldSource } from '#contracts/run';
import { useForm } from './form';
import { useSetting } from './settings';

interface Props {
  /** The request's top-level fields. */
  fields: string[];
  /** What the dry run made of the mapping. */
  resolved: FieldSource[];
}

export function Mapping({ fields, resolved }: Props) {
  const { job, columns } = useForm();
  const sources = new Map(resolved.map(({ field, source }) => [field, source]));
  // A row stays while its source is being replaced, though the job file has no entry for it just then.
  const [kept, keep] = useState<string[]>([]);
  const rows = [...new Set([...fields, ...kept, ...job.keys(['mapping']), ...sources.keys()])];
  return (
    <>
      <datalist id="columns">
        {columns.map((column) => (
          <option key={column} value={column} />
        ))}
      </datalist>
      <table className="stacking">
        <thead>
          <tr>
            <th>Request field</th>
            <th>Column or template</th>
            <th className="wide">In the dry run</th>
          </tr>
        </thead>
        <tbody onFocus={() => keep(rows)}>
          {rows.map((field) => (
            <tr key={field}>
              <td>
                <code>{field}</code>
              </td>
              <td>
                <Source field={field} />
              </td>
              <td className={sources.has(field) ? 'wide' : 'wide muted'}>{sources.get(field) ?? '–'}</td>
            </tr>
          ))}
          <tr>
            <td colSpan={3}>
              <input
                size={36}
                aria-label="Add a field"
                placeholder="Add a field, as in customer.id ↵"
                onKeyDown={({ key, currentTarget: input }) => {
                  if (key !== 'Enter' || !input.value.trim()) return;
                  keep([...rows, input.value.trim()]);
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

function Source({ field }: { field: string }) {
  const { input } = useSetting(['mapping', field]);
  return (
    <input
      list="columns"
      size={28}
      aria-label={`Source of ${field}`}
      placeholder="the column of that name"
      {...input}
    />
  );
}
