import { Command, CommanderError } from 'commander';
import { applyCommand } from './commands/apply';
import { batchesCommand, dropUndoCommand, rollbackCommand } from './commands/batches';
import { checkCommand } from './commands/check';
import { cancelCommand, controlCommand, pauseCommand, resumeCommand } from './commands/control';
import { definitionsCommand } from './commands/definitions';
import { downloadCommand } from './commands/download';
import { examplesCommand } from './commands/examples';
import { inspectCommand } from './commands/inspect';
import { redriveCommand } from './commands/redrive';
import { reloadCommand } from './commands/reload';
import { runCommand } from './commands/run';
import { runsCommand } from './commands/runs';
import { serveCommand } from './commands/serve';
import { showCommand } from './commands/show';
import { triggersCommand } from './commands/triggers';
import { usersCommand } from './commands/users';
import { EXIT_INVALID, reportError } from './exit-codes';
import { refuseRepeatedFlags } from './flags';
import { runProgram } from './program';

const { version } = require('../../../../package.json') as { version: string };

const program = new Command('rowcall')
  .description('Calls a service, runs a script or loads a table for every row of a file, and accounts for every row.')
  .version(version)
  .exitOverride()
  .showHelpAfterError('Add --help to see how it is used.');

for (const command of [
  runCommand(),
  checkCommand(),
  inspectCommand(),
  runsCommand(),
  showCommand(),
  downloadCommand('output'),
  downloadCommand('rejects'),
  redriveCommand(),
  pauseCommand(),
  resumeCommand(),
  cancelCommand(),
  controlCommand(),
  applyCommand(),
  definitionsCommand(),
  triggersCommand(),
  reloadCommand(),
  batchesCommand(),
  rollbackCommand(),
  dropUndoCommand(),
  serveCommand(),
  usersCommand(),
  examplesCommand(),
]) {
  program.addCommand(command.copyInheritedSettings(program));
}
refuseRepeatedFlags(program);

runProgram(
  () => program.parseAsync(),
  (error) =>
    error instanceof CommanderError
      ? error.exitCode && EXIT_INVALID
      : reportError(error, process.argv.includes('--json')),
);
