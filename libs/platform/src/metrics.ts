import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { within } from './timing';

type GaugeSource = () => Promise<[label: string, value: number][]>;

/** This process's Prometheus metrics. */
@Injectable()
export class Metrics {
  readonly registry = new Registry();
  private readonly registers = [this.registry];

  readonly rows = new Counter({
    name: 'rowcall_rows_total',
    help: 'Rows committed, by outcome.',
    labelNames: ['outcome'],
    registers: this.registers,
  });

  readonly callSeconds = new Histogram({
    name: 'rowcall_call_duration_seconds',
    help: "How long each attempt at a call to a job's service took.",
    buckets: [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
    registers: this.registers,
  });

  readonly retries = new Counter({
    name: 'rowcall_retries_total',
    help: 'Attempts at a call after its first.',
    registers: this.registers,
  });

  readonly takeovers = new Counter({
    name: 'rowcall_takeovers_total',
    help: 'Partitions taken from an owner that never gave them up.',
    registers: this.registers,
  });

  readonly queueDepth = this.gauge('rowcall_queue_depth', 'Tasks that are waiting for a worker.', 'queue');

  readonly lastSuccess = this.gauge(
    'rowcall_job_last_success_timestamp_seconds',
    'When a run of each stored job last completed.',
    'name',
  );

  /** A gauge with one label, whose values are read when it is scraped. A source that fails or hangs adds none. */
  private gauge(name: string, help: string, label: string): { readFrom(source: GaugeSource): void } {
    const sources: GaugeSource[] = [];
    const gauge = new Gauge({
      name,
      help,
      labelNames: [label],
      registers: this.registers,
      async collect() {
        const values = await Promise.all(sources.map((read) => within(2000, read(), [])));
        gauge.reset();
        for (const [key, value] of values.flat()) gauge.set({ [label]: key }, value);
      },
    });
    return { readFrom: (source) => void sources.push(source) };
  }
}
