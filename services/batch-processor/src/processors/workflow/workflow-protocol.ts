import type { Channel } from '@grpc/grpc-js';
import { createClient, Metadata, Status } from 'nice-grpc';
import { workerData } from 'node:worker_threads';
import { InvocationServiceDefinition, type InvocationServiceClient } from '#contracts/invocation';
import type { WorkflowCall } from '#contracts/job';
import type { FieldSource } from '#contracts/run';
import { hasStatus, InvalidError, messageOf } from '#platform/errors';
import { openChannel, type PeerLink } from '#platform/grpc/peer-link';
import type { Scope } from '../../mapping/scope';
import type { Source } from '../../mapping/source';
import type { Answer } from '../../targets/answer';
import type { Protocol, ReplySchema, Rows } from '../../targets/protocol';
import { CallError, type Key } from '../../targets/target';

type Variables = Record<string, string>;

const REPLY_FIELDS = ['run', 'succeeded', 'rejected'];

/** Each row is a run of a stored workflow. There is no timeout, since a workflow takes as long as it takes. */
export class WorkflowProtocol implements Protocol<Variables> {
  readonly mapping: FieldSource[];
  readonly warnings = [];
  readonly replies: ReplySchema = {
    fields: REPLY_FIELDS,
    resolve: (path) => (path.length === 1 && REPLY_FIELDS.includes(String(path[0])) ? path : undefined),
  };
  private readonly sources: [string, Source][];
  private connection?: { channel: Channel; scheduler: InvocationServiceClient };

  constructor(
    scope: Scope,
    private readonly call: WorkflowCall,
  ) {
    const { job, columns } = scope;
    const sources = new Map<string, Source | undefined>([
      ...Object.keys(job.parameters).map((name) => [name, scope.parameter(name)] as const),
      ...columns.all.map((column) => [column.name, scope.column(column)] as const),
      ...Object.entries(job.mapping).map(([name, source]) => [name, scope.mapped(name, source)] as const),
    ]);
    this.sources = [...sources].filter((entry): entry is [string, Source] => entry[1] !== undefined);
    this.mapping = this.sources.map(([field, { description }]) => ({ field, source: description }));
    const [secret] = this.sources.find(([, source]) => source.holdsSecret) ?? [];
    if (secret)
      throw new InvalidError(
        `${secret} cannot hold a secret, since a variable is stored. Name the secret in the workflow.`,
      );
  }

  build([cells = []]: Rows): Variables {
    return Object.fromEntries(this.sources.map(([name, source]) => [name, source.text(cells)]));
  }

  describe([cells = []]: Rows): string {
    const shown = this.sources.map(([name, source]) => [name, source.shown(name, cells)]);
    return `${this.call.name} ${JSON.stringify(Object.fromEntries(shown))}`;
  }

  async send(variables: Variables, idempotencyKey: Key, handover?: AbortSignal): Promise<Answer> {
    const key = String(idempotencyKey);
    const request = { workflow: this.call.name, parent: this.call.parent, key, variables };
    // The run goes on without us, and asking again finds it, so a handover need not wait.
    const { run } = await this.scheduler()
      .invoke(request, { signal: handover })
      .catch((error: unknown) => {
        handover?.throwIfAborted();
        throw asCallError(error);
      });
    const { id, state, outage, stopCause, message, rows, report } = run!;
    if (state === 'COMPLETED')
      return { code: 'OK', reply: { run: id, succeeded: rows?.succeeded, rejected: rows?.rejected } };
    if (report?.rowsInDoubt) throw new CallError('unanswered', 'UNAVAILABLE', `Run ${id}: ${message}`);
    if (outage || stopCause === 'LOST_CALLER')
      throw new CallError('unavailable', 'UNAVAILABLE', `Run ${id}: ${message}`);
    throw new CallError('refused', state, `Run ${id}: ${message}`);
  }

  async close(): Promise<void> {
    this.connection?.channel.close();
  }

  private scheduler(): InvocationServiceClient {
    if (!this.connection) {
      const link = (workerData as { scheduler?: PeerLink }).scheduler;
      if (!link)
        throw new CallError(
          'misconfigured',
          'UNAVAILABLE',
          'To invoke workflows, a batch-processor needs --scheduler.',
        );
      const channel = openChannel(link);
      const metadata = Metadata({ authorization: `Bearer ${link.token}` });
      this.connection = {
        channel,
        scheduler: createClient(InvocationServiceDefinition, channel, { '*': { metadata } }),
      };
    }
    return this.connection.scheduler;
  }
}

function asCallError(error: unknown): CallError {
  const message = messageOf(error);
  if (hasStatus(error, Status.INVALID_ARGUMENT)) return new CallError('refused', 'INVALID_ARGUMENT', message);
  const passing = hasStatus(error, Status.UNAVAILABLE) || hasStatus(error, Status.CANCELLED);
  return new CallError(passing ? 'unavailable' : 'misconfigured', 'UNAVAILABLE', message);
}
