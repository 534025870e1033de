// A NestJS service that embeds rowcall, and calls its own providers for every row of a file.
// Compile it as any Nest application, and run it with node main.js plans.csv
import 'reflect-metadata';
import { Inject, Injectable, Logger, Module, type OnModuleDestroy } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { openRowcall, type RowcallClient } from 'rowcall/embedded';

const ROWCALL = Symbol('rowcall');

/** Stands for any provider of yours, such as a repository or an API client. */
@Injectable()
class Accounts {
  private readonly plans = new Map([
    ['ana@example.com', 'free'],
    ['ben@example.com', 'team'],
  ]);

  async planOf(email: string): Promise<string | undefined> {
    return this.plans.get(email);
  }

  async changePlan(email: string, plan: string): Promise<void> {
    this.plans.set(email, plan);
  }
}

@Injectable()
class PlanImport implements OnModuleDestroy {
  private readonly logger = new Logger(PlanImport.name);

  constructor(
    @Inject(ROWCALL) private readonly rowcall: RowcallClient,
    private readonly accounts: Accounts,
  ) {}

  /** After a crash, the same `month` goes on where it stopped. */
  async import(file: string, month: string): Promise<void> {
    const run = await this.rowcall.run<{ email: string; plan: string }, { was: string }>(
      { name: 'plans', concurrency: 8, maxFailures: 10 },
      {
        input: file,
        runIdentifier: month,
        handler: async ({ email, plan }, ctx) => {
          const was = (await this.accounts.planOf(email)) ?? ctx.reject('no such account');
          await this.accounts.changePlan(email, plan);
          return { was };
        },
      },
    );
    if (run.result !== 'COMPLETED') throw new Error(run.message);

    const results = this.rowcall.handle(run);
    for await (const { email, was, plan } of results.rows()) this.logger.log(`${email}: ${was} to ${plan}`);
    for await (const { _line, _error } of results.rejects()) this.logger.warn(`line ${_line}: ${_error}`);
  }

  /** Runs stop once their calls in flight are saved. */
  onModuleDestroy(): Promise<void> {
    return this.rowcall.close();
  }
}

@Module({
  providers: [Accounts, PlanImport, { provide: ROWCALL, useFactory: () => openRowcall({ data: '.rowcall' }) }],
})
class AppModule {}

async function main(file: string): Promise<void> {
  const app = await NestFactory.createApplicationContext(AppModule);
  try {
    await app.get(PlanImport).import(file, 'june');
  } finally {
    await app.close();
  }
}

void main(process.argv[2] ?? 'plans.csv');
