import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ApiError } from '../api/client';
import { useConnection } from '../api/connection';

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

interface ProblemProps {
  error: Error | null;
  /** Puts links into the message. */
  show?: (message: string) => ReactNode;
}

/** Why something that the user asked for was not done. */
export function Problem({ error, show = (message) => message }: ProblemProps) {
  const isBack = useConnection(
    ({ answeredAt }) => error instanceof ApiError && !error.status && answeredAt > error.time,
  );
  if (!error) return null;
  return (
    <div className={`notice ${isBack ? 'warn' : 'bad'}`} role="alert">
      <p>
        {isBack ? 'No answer came to that, but the server is there now. It is safe to try again.' : show(error.message)}
      </p>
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
