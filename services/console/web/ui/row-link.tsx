import { Link } from 'wouter';

/** Makes a table's row lead to its run, if it has one. */
export function RowLink({ run, children }: { run: string; children: string }) {
  if (!run) return children;
  return (
    <Link href={`/runs/${run}`} className="row-link">
      {children}
    </Link>
  );
}
