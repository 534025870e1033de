import { Link } from 'wouter';
import type { Job } from '#contracts/job';
import type { Received, Run } from '../api/types';

const SECRET = String.raw`\{secret:\w+\}`;
/** The ways of naming a database that have no room for a password. Any other stays out of the browser's history. */
const HARMLESS = [
  new RegExp(`^${SECRET}$`),
  new RegExp(String.raw`^postgres(ql)?://([\w.-]+(:${SECRET})?@)?[\w.-]+(:\d+)?/[\w-]+$`),
  /^sqlite:[^@=]+$/,
  /^[^:@=]+\.(db|sqlite3?)$/i,
];

/** Leads to a database's batches: to all, to one, or to those of a run. */
export function batchesLink(database: string, { batch = '', run = '' } = {}): string {
  const shown = HARMLESS.some((form) => form.test(database)) ? database : '';
  const query = new URLSearchParams(Object.entries({ database: shown, batch, run }).filter(([, value]) => value));
  return query.size > 0 ? `/batches?${query}` : '/batches';
}

/** The tables that a job loads, and their database with the job's variables filled in. */
export function destinationOf(job: Received<Job> | undefined): { tables: string[]; database: string } {
  const outputs = [job?.output, ...Object.values(job?.routes ?? {})];
  const database = outputs.find((output) => output?.database)?.database ?? '';
  return {
    tables: outputs.flatMap((output) => output?.table || []),
    database: database.replaceAll(/\{(\w+)\}/g, (whole, name: string) => job?.variables[name]?.value ?? whole),
  };
}

/** The tables that a job's run loads, which lead to its batch. A node's loads are recorded under its workflow. */
export function TablesLink({ run, job }: { run: Run; job: Received<Job> | undefined }) {
  const { tables, database } = destinationOf(job);
  const ebatch = run.report.load?.ebatch;
  const only = ebatch ? { batch: String(ebatch) } : { run: run.node ? run.parent : run.id };
  return <Link href={batchesLink(database, only)}>{tables.join(', ')}</Link>;
}

/** A message in which the number of each batch leads to that batch. */
export function BatchMentions({ text, database }: { text: string; database: string }) {
  if (!database) return text;
  return text.split(/(?<=\b[Bb]atch |\bbatches (?:\d+, )*)(\d+)\b/).map((part, place) =>
    place % 2 === 0 ? (
      part
    ) : (
      <Link key={place} href={batchesLink(database, { batch: part })} aria-label={`Batch ${part}`}>
        {part}
      </Link>
    ),
  );
}
