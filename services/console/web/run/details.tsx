import type { LogLine, Report } from '#contracts/run';
import { jobYaml } from '../ui/job-yaml';

/** What is needed only now and then, folded away. Warnings start open. */
export function Details({ report, job }: { report: Report; job: object }) {
  const sections = {
    Warnings: report.warnings.join('\n'),
    'Skipped in the input': report.skipped.join('\n'),
    Mapping: report.mapping.map(({ field, source }) => `${field} ← ${source}`).join('\n'),
    Log: logText(report.log),
    Job: jobYaml(job),
  };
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
  return log.map(({ line, text }) => (line ? `line ${line}: ${text}` : text)).join('\n');
}
