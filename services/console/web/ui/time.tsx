/**
 * In the browser's zone, with the date unless it is today. UTC is a hover away, for comparing with logs.
 * With a `zone`, it has the date and names the zone.
 */
export function Time({ at, zone }: { at: string | undefined; zone?: string }) {
  if (!at) return <span className="muted">–</span>;
  const time = new Date(at);
  const today = time.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={at}>
      {time.toLocaleString(undefined, {
        dateStyle: today && !zone ? undefined : 'medium',
        timeStyle: zone ? 'long' : 'medium',
        timeZone: zone,
        hourCycle: 'h23',
      })}
    </time>
  );
}
