import { Option, type Command } from 'commander';
import { text } from 'node:stream/consumers';
import { CreateTokenResponse, ListUsersResponse, type User_Role, type UserServiceClient } from '#contracts/user';
import { InvalidError } from '#platform/errors';
import { clientCommand, openClient } from '../connecting/open-client';
import { aligned } from '../display/format';
import { printJson } from '../display/json';
import { print, say } from '../display/terminal';
import { group } from '../flags';

interface UserFlags {
  role?: 'viewer' | 'operator';
  passwordStdin?: boolean;
  emptyPassword?: boolean;
  json?: boolean;
}

type Action = (users: UserServiceClient, argument: string, flags: UserFlags) => Promise<void>;

export function usersCommand(): Command {
  return group('users', 'Manages who may use a server. Viewers may look, and operators may do everything.', [
    subcommand('list', 'list users and the ids of their tokens', list),
    withDetails(subcommand('add', 'add a user, by default a viewer with no password', add).argument('<name>')),
    withDetails(subcommand('update', "change a user's role or password", update).argument('<name>')),
    subcommand('delete', 'delete a user and their tokens', remove).argument('<name>'),
    subcommand('token', 'make an API token for a user, and print it', token).argument('<name>'),
    subcommand('revoke', 'revoke an API token', revoke).argument('<token-id>'),
  ]).summary('manage users and API tokens');
}

function subcommand(name: string, description: string, action: Action): Command {
  return clientCommand(name)
    .description(description)
    .action(async function (this: Command) {
      await using client = await openClient(this, 'users');
      await action(client.users, this.args[0] ?? '', this.opts());
      if (this.opts().json && name !== 'list' && name !== 'token') print('{}');
    });
}

function withDetails(command: Command): Command {
  return command
    .addOption(new Option('--role <role>').choices(['viewer', 'operator']))
    .option('--password-stdin', 'read the password from standard input')
    .addOption(
      new Option(
        '--empty-password',
        "let them in with no password, on loopback and as the server's system user",
      ).conflicts('passwordStdin'),
    );
}

async function details({
  role,
  passwordStdin,
  emptyPassword,
}: UserFlags): Promise<{ role?: User_Role; password?: string }> {
  const password = passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : undefined;
  if (password === '')
    throw new InvalidError('The password on standard input is empty. If that is meant, use --empty-password.');
  return { role: role?.toUpperCase() as User_Role | undefined, password: emptyPassword ? '' : password };
}

const list: Action = async (client, _, { json }) => {
  const all = ListUsersResponse.create();
  do {
    const page = await client.listUsers({ pageToken: all.nextPageToken });
    Object.assign(all, page, { users: [...all.users, ...page.users] });
  } while (all.nextPageToken);
  if (json) return printJson('ListUsersResponse', ListUsersResponse, all);
  const rows = all.users.map(({ name, role, hasPassword, tokens }) => {
    return [name, role.toLowerCase(), hasPassword ? 'yes' : 'no', tokens.map(({ id }) => id).join(' ')];
  });
  print(...aligned([['NAME', 'ROLE', 'PASSWORD', 'TOKENS'], ...rows]));
};

const add: Action = async (client, name, flags) => {
  await client.createUser({ name, ...(await details(flags)) });
  say(
    `Added ${name}.${flags.passwordStdin || flags.emptyPassword ? '' : ` Give them a token with "rowcall users token ${name}".`}`,
  );
};

const update: Action = async (client, name, flags) => {
  await client.updateUser({ name, ...(await details(flags)) });
  say(`Updated ${name}.`);
};

const remove: Action = async (client, name) => {
  await client.deleteUser({ name });
  say(`Deleted ${name}.`);
};

const token: Action = async (client, user, { json }) => {
  const created = await client.createToken({ user });
  say(`Made token ${created.id}. It is not shown again. Clients read it from ROWCALL_TOKEN.`);
  if (json) printJson('CreateTokenResponse', CreateTokenResponse, created);
  else print(created.token);
};

const revoke: Action = async (client, id) => {
  await client.revokeToken({ id });
  say('Revoked.');
};
