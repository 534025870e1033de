import type { Metadata } from 'nice-grpc';
import type { Job } from '#contracts/job';
import { escapeTemplate } from '#job/templates/template';
import { kindOf } from '#job/kinds/kinds';

const TRACEPARENT = /^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/;

/** Passes the caller's W3C trace context on to the job's service, unless the job sends its own. */
export function withTraceContext(job: Job, metadata: Metadata): Job {
  const [traceparent = '', tracestate] = [metadata.get('traceparent'), metadata.get('tracestate')];
  const kind = kindOf(job);
  const { headers = {} } = kind.sent();
  const own = Object.keys(headers).some((name) => /^trace(parent|state)$/i.test(name));
  if (own || !TRACEPARENT.test(traceparent)) return job;
  const context = { traceparent, ...(tracestate && { tracestate: escapeTemplate(tracestate) }) };
  return kind.withSent({ headers: { ...headers, ...context } });
}
