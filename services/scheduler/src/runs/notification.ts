import { Column, Entity, PrimaryColumn, type EntityManager } from 'typeorm';
import { Notify, type Job, type Notify_Event } from '#contracts/job';
import { Run } from '#contracts/run';
import { messageJson } from '#platform/descriptors';
import { InvalidError } from '#platform/errors';
import { MessageColumn } from '#platform/store/schema';
import { secretValue } from '#job/templates/secret';
import { escapeTemplate, expandTemplate, parseTemplate, variableValues } from '#job/templates/template';
import type { RunRecord } from './records';
import { toViewersRun } from './viewers';

/** Discord refuses a message of more than 2,000 characters. */
const LONGEST_NAME = 500;

/** A summary that has yet to be accepted. It is stored in the transaction that ends the try. */
@Entity('rowcall_notifications')
export class NotificationRecord {
  /** The run's id and try. */
  @PrimaryColumn() id!: string;
  @Column() run!: string;
  @Column() fromCommand!: boolean;
  @Column() attempts!: number;
  @Column() dueAt!: number;
  @Column() body!: string;
  @MessageColumn(Notify) notify!: Notify;
}

export function notificationId({ id, tries }: RunRecord): string {
  return `${id}/${tries}`;
}

/** The job's `notify` with its variables filled in and its secrets left for later. @throws InvalidError */
export function notifyOf({ notify, variables }: Job): Notify | null {
  if (!notify) return null;
  const values = variableValues(variables);
  const resolved = mapTemplates(notify, (template) =>
    parseTemplate(template)
      .map((part) => {
        if ('secret' in part) return `{secret:${part.secret}}`;
        return escapeTemplate('text' in part ? part.text : expandTemplate(`{${part.name}}`, values, 'notify'));
      })
      .join(''),
  );
  webhookOf(resolved);
  return resolved;
}

/** Where to post and with which headers, secrets filled in. @throws InvalidError, whose message holds no secret. */
export function webhookOf(notify: Notify): { url: URL; headers: Headers } {
  const { url, headers } = mapTemplates(notify, (template) =>
    parseTemplate(template)
      .map((part) => ('secret' in part ? secretValue(part.secret) : 'text' in part && part.text))
      .join(''),
  );
  try {
    const address = new URL(url);
    if (!/^https?:$/.test(address.protocol) || address.username || address.password) throw new TypeError();
    return { url: address, headers: new Headers(headers) };
  } catch {
    throw new InvalidError('notify needs valid headers, and an http or https URL with no user or password in it.');
  }
}

export async function queueNotification(db: EntityManager, record: RunRecord): Promise<void> {
  const { notify, owner, endedAt } = record;
  const run = toViewersRun(record);
  const { total, succeeded, rejected } = run.rows!;
  const events = [run.state, run.state === 'COMPLETED' && rejected > 0 && 'REJECTS'];
  const wanted: Notify_Event[] = notify?.on.length ? notify.on : ['FAILED', 'REJECTS'];
  if (!notify || endedAt === null || !wanted.some((event) => events.includes(event))) return;

  const summary = messageJson('Run', Run, run);
  // Chat services show `text`, and read their markup in it, so it holds nothing from a row.
  const name = run.name.replaceAll(/[<>&@]/g, ' ').slice(0, LONGEST_NAME);
  const text = `${name} ${run.state}: ${succeeded} of ${total} rows succeeded, ${rejected} rejected (run ${run.id}).`;
  const body = JSON.stringify(Object.assign({ text }, summary));
  const queued = { id: notificationId(record), run: run.id, fromCommand: owner !== '', attempts: 0, dueAt: endedAt };
  await db.insert(NotificationRecord, { ...queued, body, notify });
}

function mapTemplates(notify: Notify, map: (template: string) => string): Notify {
  const headers = Object.entries(notify.headers).map(([name, value]) => [name, map(value)]);
  return { ...notify, url: map(notify.url), headers: Object.fromEntries(headers) };
}
