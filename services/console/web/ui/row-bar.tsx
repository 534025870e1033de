import type { RowCounts } from '#contracts/run';

export function RowBar({ rows: { total, succeeded, rejected } }: { rows: RowCounts }) {
  return (
    <div
      className="row-bar"
      role="progressbar"
      aria-label="Rows"
      aria-valuemax={total}
      aria-valuenow={succeeded + rejected}
    >
      {succeeded > 0 && <span className="good" style={{ flexGrow: succeeded }} />}
      {rejected > 0 && <span className="bad" style={{ flexGrow: rejected }} />}
      {total > succeeded + rejected && <span style={{ flexGrow: total - succeeded - rejected }} />}
    </div>
  );
}
