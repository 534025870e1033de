import { lineIn } from '#rows/places';
import { basename } from 'node:path';
import type { NodeRun, Report, RowCounts, Run } from '#sdk';
import { describeSpending } from '#job/jobs/spending';
import { aligned, counted, duration, indented, number, waiting } from './format';

/** The warning about repeated calls, if it lists over six lines or ranges. Captures the first four, and what follows the list. */
const MANY_REPEATS = /^(.*?Lines (?:[^,]+, ){3}[^,]+)(?:, [^,]+){3,}?( may have been called twice.*)$/;

/** What a try is about to do. */
export function opening({ id, name, inputName, tries, dryRun, rows, partitions, report, nodes }: Run): string[] {
  if (nodes.length > 0 && dryRun) return [`Dry run of ${name}: ${inputName}.`];
  if (nodes.length > 0) return [`${tries > 1 ? 'Continuing run' : 'Run'} ${id} of ${name}: ${inputName}.`];
  const size = `${counted(rows.total, 'row')} of ${inputName}${partitions > 1 ? ` in ${partitions} partitions` : ''}`;
  const done = rows.succeeded + rows.rejected;
  // A job with no name of its own is named after its input.
  const ofJob = name === basename(inputName) ? '' : ` of ${name}`;
  let first = `Run ${id}${ofJob}: ${size}.`;
  if (dryRun) first = `Dry run${ofJob}: ${size}.`;
  if (tries > 1) first = `Continuing run ${id}${ofJob}: ${size}, ${number(done)} done already.`;
  return [first, ...mapping(report), ...briefWarnings(report.warnings, id)];
}

export function mapping(report: Report): string[] {
  return indented(aligned(report.mapping.map(({ field, source }) => [field, `← ${source}`])));
}

export function warnings(texts: string[]): string[] {
  return texts.map((text) => `Warning: ${text}`);
}

/** Leaves a long list of lines to `rowcall show`. */
export function briefWarnings(texts: string[], runId: string): string[] {
  return warnings(
    texts.map((text) => text.replace(MANY_REPEATS, `$1 and others$2 "rowcall show ${runId}" lists the lines.`)),
  );
}

export function skipped({ skipped }: Pick<Report, 'skipped'>): string[] {
  return skipped.length > 0 ? [`Skipped: ${skipped.join('; ')}.`] : [];
}

export function samples({ samples, changes, load }: Report): string[] {
  const calls = samples.flatMap(({ line, file, request, reply }) => [
    `Line ${lineIn(line, file)}:`,
    ...indented([`→ ${request}`, ...(reply ? [`← ${reply}`] : [])]),
  ]);
  const heading = changes.length > 0 ? [load ? 'Old and new values:' : 'Once the run completes, it writes:'] : [];
  return [...calls, ...heading, ...indented(changes.map(change))];
}

function change({ line, file, table, key, found, columns, error }: Report['changes'][number]): string {
  if (error) return `line ${lineIn(line, file)}, ${table}: nothing, as it is rejected. ${error}.`;
  const shown = (value: string | undefined): string => (value === undefined ? 'NULL' : JSON.stringify(value));
  const values = columns.map(({ name, oldValue, newValue }) => `${name} ${shown(oldValue)} → ${shown(newValue)}`);
  return `line ${lineIn(line, file)}, ${table} (${key}): ${found ? values.join(', ') || 'nothing to write' : 'not found'}`;
}

/** How the run stands, with its counts and the reasons for its rejects. */
export function outcome(run: Run): string[] {
  const { result, state, message, startedAt, endedAt, report, dryRun } = run;
  const headline = result === 'UNSPECIFIED' ? state : result;
  const took = result === state && startedAt && endedAt ? ` in ${duration(+endedAt - +startedAt)}` : '';
  const reasons = report.reasons.map(({ rows, code, error, firstLine, firstFile }) => {
    return [`${number(rows)} ×`, code, `${error} (${rows > 1 ? 'first at ' : ''}line ${lineIn(firstLine, firstFile)})`];
  });
  return [
    ...log(report),
    ...skipped(report),
    `${dryRun ? 'Dry run ' : ''}${headline}${took}: ${run.nodes.length > 0 ? completedNodes(run) : counts(run)}.`,
    ...indented(report.cost ? [`Cost: ${describeSpending(report.cost)}.`] : []),
    ...(endedAt ? routed(report) : []),
    ...loaded(report, dryRun),
    ...indented(aligned(run.nodes.map((node) => [node.name, node.state, nodeDetails(node, dryRun)]))),
    ...indented(aligned(reasons)),
    ...(run.wait ? [`It is ${waiting(run.wait)}`] : []),
    ...(message ? [message] : []),
  ];
}

function log({ log }: Report): string[] {
  const lines = log.map(({ line, file, text }) => (line > 0 ? `line ${lineIn(line, file)}: ${text}` : text));
  return lines.length > 0 ? ['Log:', ...indented(lines)] : [];
}

function routed({ routes, outputRows }: Report): string[] {
  if (outputRows !== undefined) return indented([`They gave ${counted(outputRows, 'output row')}.`]);
  const sizes = routes.map(({ name, rows }) => `${number(rows)} to ${name || 'the output'}`);
  return sizes.length > 0 ? indented([`Routed ${sizes.join(', ')}.`]) : [];
}

function loaded({ load }: Report, dryRun: boolean): string[] {
  if (!load?.tables.length) return [];
  const onlyUpdates = load.tables.every(({ rows, updated }) => updated === rows);
  const sizes = load.tables.map(({ table, rows, skipped, updated }) => {
    const notes = [
      !onlyUpdates && updated > 0 && `${number(updated)} updated`,
      skipped > 0 && `${number(skipped)} skipped`,
    ];
    const details = notes.filter(Boolean).join(', ');
    return `${counted(rows, 'row')} ${onlyUpdates || dryRun ? 'in' : 'into'} ${table}${details && ` (${details})`}`;
  });
  const done = load.tables.every(({ rows }) => rows === 0) ? 'Changed' : onlyUpdates ? 'Updated' : 'Loaded';
  const verb = dryRun ? 'Would update' : done;
  return indented([`${verb} ${sizes.join(', ')}${load.ebatch ? ` as batch ${load.ebatch}` : ''}.`]);
}

function completedNodes({ nodes }: Run): string {
  return `${nodes.filter(({ state }) => state === 'COMPLETED').length} of ${counted(nodes.length, 'node')} completed`;
}

function nodeDetails(node: NodeRun, dryRun: boolean): string {
  if (!node.run || node.state === 'SKIPPED') return node.message;
  if (node.wait) return `${nodeCounts(node, dryRun)}, ${waiting(node.wait)}`;
  const remark = node.state === 'COMPLETED' && node.message ? `. ${node.message}` : '';
  const cost = node.cost ? `, cost ${describeSpending(node.cost)}` : '';
  return `${nodeCounts(node, dryRun)}${cost}${node.deactivated ? ', deactivated' : ''}${remark}`;
}

export function nodeCounts({ rows }: NodeRun, dryRun: boolean): string {
  return dryRun ? rowCounts(rows!, 'would go ahead', 'would be rejected') : rowCounts(rows!);
}

function counts({ rows, dryRun, report }: Run): string {
  if (!dryRun) return rowCounts(rows, 'succeeded', 'rejected', report.load?.notLoaded);
  const fate = report.samples.length > 0 ? 'would be called' : 'would be written';
  return rowCounts(rows, report.routes.length > 0 ? 'would succeed' : fate, 'would be rejected');
}

function rowCounts(
  { total, succeeded, rejected }: RowCounts,
  good = 'succeeded',
  bad = 'rejected',
  notLoaded = 0,
): string {
  const left = total - succeeded - rejected - notLoaded;
  return [
    `${number(succeeded)} of ${counted(total, 'row')} ${good}`,
    ...(rejected > 0 ? [`${number(rejected)} ${bad}`] : []),
    ...(notLoaded > 0 ? [`${number(notLoaded)} not loaded`] : []),
    ...(left > 0 ? [`${number(left)} not processed`] : []),
  ].join(', ');
}

/** What to do next. `flags` are those that find the run again, and `again` says how to submit it again. */
export function advice(run: Run, flags: string, again: string): string[] {
  const { id, result, outage, dryRun, report } = run;
  if (dryRun) return ['Nothing was called or written.'];
  const command = (name: string): string => `rowcall ${name} ${id}${flags}`;
  const rejects = adviceOnRejects(run, command);
  switch (result) {
    case 'COMPLETED':
      return rejects;
    case 'ALREADY_COMPLETE':
      if (report.load?.repeatOf) return rejects;
      return [`Nothing was called.${run.outputDataset ? ` "${command('output')}" prints its output.` : ''}`];
    case 'FAILED': {
      // Every row was called and gave nothing, as with a wrong reply.each, so going on would change nothing.
      if (report.outputRows === 0 && run.rows.succeeded === run.rows.total) return [];
      if (outage && rejects.length > 0 && run.rows.rejected === run.rows.total) return rejects;
      // Going on would skip the rows whose work failed after their handler had returned.
      if (report.reasons.some(({ code }) => code === 'NOT_AWAITED')) return rejects;
      if (run.nodes.some((node) => node.state === 'FAILED' && node.notAwaited && !node.redriveObstacle)) return rejects;
      const kept = report.routes.length > 0 ? '' : ' Rows that are done are not called again.';
      const next = outage
        ? `Once the service is back or the job is corrected, ${again}.`
        : `Fix the cause, then ${again}.`;
      return [next + kept, ...rejects];
    }
    case 'STOPPED':
      return [`To go on, ${again}.`];
    case 'ALREADY_RUNNING':
      return [`Look at it with "${command('show')}", or stop it with "${command('cancel')}".`];
    case 'UNKNOWN':
      return [`When rowcall can be reached again, "${command('show')}" tells how the run ended.`];
    default:
      return [];
  }
}

function adviceOnRejects({ rows, nodes }: Run, command: (name: string) => string): string[] {
  const see = (where: string) => `See the rejected rows with "${command('rejects')}${where}"`;
  const redrive = (where: string) => `${see(where)}, and call them again with "${command('redrive')}${where}".`;
  if (nodes.length === 0) return rows.rejected > 0 ? [redrive('')] : [];
  return nodes
    .filter(({ rows }) => rows!.rejected > 0)
    .map(({ name, deactivated, redriveObstacle }) => {
      if (deactivated) return `The rejected rows of ${name} cannot be redriven. ${redriveObstacle}`;
      const where = ` --node ${/\s/.test(name) ? `'${name}'` : name}`;
      return redriveObstacle ? `${see(where)}. They cannot be redriven. ${redriveObstacle}` : redrive(where);
    });
}
