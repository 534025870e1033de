import { parse, stringify } from 'lossless-json';
import type { DatasetRow } from '#contracts/dataset';
import { lineIn } from '#rows/places';

interface Props {
  fields: string[];
  rows: DatasetRow[];
}

/** Rows of a dataset with their source lines. Large integers keep every digit. */
export function RowsTable({ fields, rows }: Props) {
  return (
    <div className="scroll" tabIndex={0}>
      <table className="rows">
        <thead>
          <tr>
            <th className="number">Line</th>
            {fields.map((field) => (
              <th key={field}>{field}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ line, file, json }, index) => {
            const cells = new Map(Object.entries(parse(json) as object));
            return (
              <tr key={index}>
                <th className="number" scope="row">
                  {fields.includes('_file') ? line : lineIn(line, file)}
                </th>
                {fields.map((field) => (
                  <Cell key={field} value={cells.get(field)} />
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

function Cell({ value = null }: { value: unknown }) {
  const text = typeof value === 'string' ? value : stringify(value);
  return (
    <td className={value === null ? 'muted' : undefined} title={text}>
      {text}
    </td>
  );
}
