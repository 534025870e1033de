import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { destination, pino, type Logger } from 'pino';
import { Config } from './config';
import { messageOf, Refusal } from './errors';

/** Structured log lines on stderr. They hold ids and counts, never a row's content. */
@Injectable()
export class Log {
  private readonly logger: Logger;
  private readonly warned = new LRUCache<string, true>({ max: 100, ttl: 10_000 });

  constructor(config: Config) {
    this.logger = pino(
      {
        level: config.logLevel,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      destination({ fd: 2, sync: true }),
    );
  }

  info(message: string, fields: object = {}): void {
    this.logger.info(fields, message);
  }

  warn(message: string, fields: object): void {
    this.logger.warn(fields, message);
  }

  error(message: string, fields: object): void {
    this.logger.error(fields, message);
  }

  /** A refusal or an outage is a warning. Anything else is a bug, and gets its stack. */
  failure(message: string, error: unknown, fields: object = {}): void {
    const expected = error instanceof Refusal || !(error instanceof Error) || error.name === 'ClientError';
    // Not the error itself: a failed query carries its parameters, which are users' rows.
    if (!expected) return this.logger.error({ ...fields, error: error.stack }, message);
    // In an outage every loop fails the same way, several times a second.
    const key = `${message} ${messageOf(error)}`;
    if (this.warned.has(key)) return;
    this.warned.set(key, true);
    this.logger.warn({ ...fields, error: messageOf(error) }, message);
  }
}
