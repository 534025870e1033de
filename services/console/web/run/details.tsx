import { useQuery } from '@tanstack/react-query';
import type { LogLine } from '#contracts/run';
import { lineIn } from '#rows/places';
import { jobFile } from '../api/client';
import type { Run } from '../api/types';
import { isWorkflow } from './facts';

/** What is needed only now and then, folded away. Warnings start open. */
export function Details({ run }: { run: Run }) {
  const { id, tries, report } = run;
  const job = useQuery({
    queryKey: ['job of', id, tries],
    queryFn: ({ signal }) => jobFile('show', id, { signal }),
    enabled: !isWorkflow(run),
  });
  const sections = {
    Warnings: report.warnings.join('\n'),
    'Skipped in the input': report.skipped.join('\n'),
    Mapping: report.mapping.map(({ field, source }) => `${field} ← ${source}`).join('\n'),
    Log: logText(report.log),
    Job: job.data,
  };
  if (!Object.values(sections).some(Boolean)) return null;
  return (
    <section className="card" aria-label="Details">
      {Object.entries(sections).map(
        ([title, text]) =>
          text && (
            <details key={title} open={title === 'Warnings'}>
              <summary>{title}</summary>
              <pre>{text}</pre>
            </details>
          ),
      )}
    </section>
  );
}

export function logText(log: LogLine[]): string {
  return log.map(({ line, file, text }) => (line ? `line ${lineIn(line, file)}: ${text}` : text)).join('\n');
}
