/** In the browser's zone, with the date unless it is today. UTC is a hover away, for comparing with logs. */
export function Time({ at }: { at: string | undefined }) {
  if (!at) return <span className="muted">–</span>;
  const time = new Date(at);
  const today = time.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={at}>
      {time.toLocaleString(undefined, {
        dateStyle: today ? undefined : 'medium',
        timeStyle: 'medium',
        hourCycle: 'h23',
      })}
    </time>
  );
}
