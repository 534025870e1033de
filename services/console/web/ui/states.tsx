import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

/** Shows the data once there is any. After an error it stays, marked as out of date. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = query;
  return (
    <>
      {error && (
        <div className="notice bad" role="alert">
          <p>
            {error.message} {data !== undefined && 'What you see may be out of date.'}
          </p>
          <button onClick={() => void refetch()}>Try again</button>
        </div>
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

export function Loading() {
  return <div className="loading" role="status" aria-label="Loading" />;
}

export function Problem({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <div className="notice bad" role="alert">
      <p>{error.message}</p>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}
