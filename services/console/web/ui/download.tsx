import { credentials } from '../api/credentials';

/** A form, so that the browser streams the file to disk whatever its size. */
export function Download({ dataset, name }: { dataset: string; name: string }) {
  return (
    <form method="post" action="/download" className="buttons">
      <input type="hidden" name="authorization" value={credentials.get()} />
      <input type="hidden" name="dataset" value={dataset} />
      <button name="fileName" value={`${name}.csv`}>
        Download CSV
      </button>
      {['xlsx', 'json', 'parquet'].map((ending) => (
        <button key={ending} name="fileName" value={`${name}.${ending}`} aria-label={`Download ${ending}`}>
          {ending}
        </button>
      ))}
    </form>
  );
}
