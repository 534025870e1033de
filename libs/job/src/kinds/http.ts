import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { type Files, Kind, type Sent } from './kind';

export class HttpKind extends Kind {
  override readonly work = 'call';
  override readonly features = ['batch', 'reply', 'cost', 'atMostOnce', 'auth'] as const;
  override readonly headersKey = 'http.headers';
  private readonly http = this.job.http!;

  override withDefaults(): Job {
    const { method, body, graphql, encoding } = this.http;
    const usual = this.job.batch || body || graphql || encoding === 'FORM' ? 'POST' : 'GET';
    return { ...this.job, http: { ...this.http, method: method.toUpperCase() || usual } };
  }

  override identity(): Record<string, unknown> {
    const { url, method, query, body, encoding, graphql } = this.http;
    return {
      'http.url': url,
      'http.method': method,
      'http.query': query,
      'http.body': body,
      'http.encoding': encoding === 'FORM' ? 'FORM' : undefined,
      'http.graphql.query': graphql?.query,
      'http.graphql.variables': graphql?.variables,
    };
  }

  override sent(): Sent {
    return this.http;
  }

  override withSent(sent: Sent): Job {
    return { ...this.job, http: { ...this.http, ...sent } };
  }

  override async withCode(files: Files): Promise<Job> {
    if (!this.http.graphql?.file) return this.job;
    const { file, query, ...rest } = this.http.graphql;
    if (query) throw new InvalidError('Give only one of http.graphql.query and http.graphql.file.');
    return this.withSent({ graphql: { ...rest, query: await files.readText(file) } });
  }
}
