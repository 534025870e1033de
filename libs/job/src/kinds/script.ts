import type { Job } from '#contracts/job';
import { InvalidError } from '#platform/errors';
import { captureScript } from '../scripts/capture';
import { type Files, Kind } from './kind';
import { atMostOne, countOr } from './settings';

export class ScriptKind extends Kind {
  override readonly work = 'script';
  override readonly features = ['routes'] as const;
  private readonly script = this.job.script!;

  override withDefaults(): Job {
    const { onCancelBatch } = this.script;
    atMostOne({ ...onCancelBatch });
    if (onCancelBatch?.failAfter === 0) throw new InvalidError('script.onCancelBatch.failAfter must be at least 1.');
    const threadBuffer = countOr('script.threadBuffer', this.script.threadBuffer, 50_000, 1_000_000);
    return { ...this.job, script: { ...this.script, threadBuffer } };
  }

  /** A script's results also depend on where its batches begin, and cannot be reshaped afterwards. */
  override identity(): Record<string, unknown> {
    const { file, source, files, model, recordTypes, recordTypeColumn } = this.script;
    const { output, routes, partition, input } = this.job;
    const outputs = ['', ...Object.keys(routes).sort()].map((route) => {
      const { fields = [], header } = (route ? routes[route] : output) ?? {};
      return [route, fields, header];
    });
    const rows = { fixedSize: partition?.fixedSize, fixedCount: partition?.fixedCount, pad: input?.padShortRows };
    return { script: { file, source, files, model, recordTypes, recordTypeColumn, outputs, ...rows } };
  }

  override async withCode(files: Files): Promise<Job> {
    return { ...this.job, script: await captureScript(this.script, (path) => files.locate(path)) };
  }
}
