import type { Run } from '../api/types';
import { amount, count, duration, rough } from '../ui/format';
import { RowBar } from '../ui/row-bar';
import { elapsed, hasEnded, rowsLeft } from './facts';
import { meanRate, pointsOf, useTimeline } from './pace';

const RECENT_STEPS = 20;

export function Counts({ run }: { run: Run }) {
  const { total, succeeded, rejected } = run.rows;
  const { cost } = run.report;
  const running = run.state === 'RUNNING';
  // A running run has a message only while it waits for a lock.
  const isHeldUp = run.wait !== undefined || run.queued || run.message !== '';
  const points = pointsOf(run, useTimeline(run).data?.timeline);
  const rate = running ? meanRate(points.slice(-RECENT_STEPS), points.at(-RECENT_STEPS - 1)?.at) : meanRate(points);
  return (
    <section className="card counts" aria-label="Progress">
      <dl>
        <Figure name="Rows" value={count(total)} />
        <Figure name="Succeeded" value={count(succeeded)} />
        <Figure name="Rejected" value={count(rejected)} className={rejected > 0 ? 'bad toned' : undefined} />
        <Figure name="Remaining" value={count(rowsLeft(run))} />
        {cost && (
          <Figure
            name={`Cost (${cost.of})`}
            value={amount(cost.total) + (cost.max > 0 ? ` of ${amount(cost.max)}` : '')}
          />
        )}
        {points.length > 0 && <Figure name="Rows a second" value={rough(rate)} />}
        <Figure name={hasEnded(run) ? 'Took' : 'Elapsed'} value={duration(elapsed(run))} />
        {running && !isHeldUp && rate > 0 && rowsLeft(run) > 0 && (
          <Figure name="Time left" value={duration((rowsLeft(run) / rate) * 1000)} />
        )}
      </dl>
      <RowBar rows={run.rows} />
    </section>
  );
}

function Figure({ name, value, className }: { name: string; value: string; className?: string }) {
  return (
    <div>
      <dt>{name}</dt> <dd className={className}>{value}</dd>
    </div>
  );
}
