import { Command } from 'commander';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, RowcallClient } from '#sdk';
import type { Application } from '#platform/application';
import { SERVICES, type ServiceName, type StoreLocation } from '#platform/config';
import { chosen, setting } from '../flags';
import { connectOptions } from './credentials';
import { privateConfig } from './private-config';
import { addStoreFlags, storeLocation } from './store-flags';

/** What a command needs when it runs the services itself. */
export type Purpose =
  /** To run jobs. */
  | 'work'
  /** To look at runs or control them. */
  | 'look'
  /** To manage users. */
  | 'users'
  /** To try something out and leave no trace. */
  | 'scratch';

const NEEDED: Record<Purpose, readonly ServiceName[]> = {
  work: SERVICES,
  scratch: SERVICES,
  look: ['scheduler', 'executor'],
  users: [],
};

/** A command that talks to rowcall: on a server, or in this process on a store. */
export function clientCommand(name: string): Command {
  const command = new Command(name).optionsGroup('Connection:');
  return addStoreFlags(command)
    .addOption(setting('--server <host:port>', 'use a running server'))
    .optionsGroup('Options:')
    .option('--json', 'print one JSON object on stdout');
}

export function isRemote(command: Command): boolean {
  return target(command) === 'server';
}

/** Whether neither a flag nor the environment says where runs are kept. */
export function usesDefaultStore(command: Command): boolean {
  return target(command) === 'data' && command.getOptionValueSource('data') === 'default';
}

export async function openClient(command: Command, purpose: Purpose): Promise<RowcallClient> {
  const choice = target(command);
  if (choice === 'server') return connect(command.opts<{ server: string }>().server, connectOptions());
  return openEmbedded(storeLocation(command, choice), purpose);
}

/** Starts the services in this process. */
export async function openEmbedded(store: StoreLocation, purpose: Purpose): Promise<RowcallClient> {
  const folder = mkdtempSync(join(tmpdir(), 'rowcall-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const nothingToSee = purpose === 'look' && 'data' in store && !existsSync(store.data);
  const { startServices } = await import('./services.js');
  const config = privateConfig(purpose === 'scratch' || nothingToSee ? { data: folder } : store, folder);
  const application = await startServices({
    ...config,
    services: NEEDED[purpose],
    retentionMs: purpose === 'work' ? config.retentionMs : undefined,
  });
  return new EmbeddedClient(application);
}

function target(command: Command): 'data' | 'database' | 'server' {
  return chosen(command, ['data', 'database', 'server']);
}

class EmbeddedClient extends RowcallClient {
  constructor(private readonly application: Application) {
    const { metadata, onOutage } = connectOptions();
    super(application.address, { metadata, onOutage });
  }

  override async close(): Promise<void> {
    await super.close();
    await this.application.close();
  }
}
