import { connect, type ConnectOptions } from '#sdk';
import { connectOptions } from '../connecting/credentials';
import { renameSettings } from '../display/settings';
import { outcome } from '../display/summary';
import { print, say } from '../display/terminal';
import { EXIT_CODES, reportError, type Program } from '../exit-codes';
import { Attendant } from '../jobs/attend';
import { runProgram } from '../program';
import { saveIfCompleted } from '../workflows/saving';
import { parseParameters, type Parameters } from './parameters';
import { loadWithOptions } from './run-options';

const USAGE = `Usage: BatchLauncher /Package=FILE [parameters]

Runs a workflow file that is on a rowcall server, and waits. Closing the launcher stops the run.
Write a parameter as /Name=value or -name=value, in any letter case.

  /Package=FILE         under the server's --files folder
  /Node=NAME            run only this node, and those whose rows it needs
  /Teach                run in Training mode
  /Deactivate[=false]   free a node's rows as soon as no other node needs them
  /Save                 write models and variable values to the package, if the run completes
  /CorrelationId=ID     a label by which this launch can be paused or cancelled
  /RunId=ID             name the run, so that it goes on if it has failed, and completes only once
  /Address=HOST         default: localhost
  /Port=PORT            default: 4386
  /UserName=NAME        default: service
  /Password=TEXT        default: empty
  /Var=VALUE            set a variable; /.Var is the package's, and /Port1.Var is on a port of the Node

Exit codes: 0 completed, 1 failed, 2 invalid and not run, 3 stopped, 4 already running, 5 cannot go on,
6 outcome unknown or not saved.`;

/** What the launcher says in place of the command's flags. It has nothing like --continue. */
const SETTINGS = {
  'Go on anyway with --continue': 'Undo that',
  '--fresh': 'a new /RunId',
  '--deactivate': '/Deactivate',
};

const LAUNCHER: Program = {
  name: 'BatchLauncher',
  howToLogIn: 'Give /UserName and /Password, or set ROWCALL_TOKEN.',
  howToConnect: 'Check /Address and /Port.',
  settings: SETTINGS,
};

async function launchPackage(args: string[]): Promise<void> {
  if (args.some((arg) => /^(\/|--?)(\?|help)$/i.test(arg))) return print(USAGE);
  const parameters = parseParameters(args);
  const { teach, deactivate } = parameters;
  const { signal, onProgress } = new Attendant();

  await using client = connect(parameters.server, credentials(parameters));
  const { launch, workflow, options } = await loadWithOptions(
    parameters.launch,
    async (launch) => (await client.packages.loadPackage({ launch }, { signal })).workflow!,
  );
  const run = await client.run(workflow, { ...options, node: launch.node, teach, deactivate, signal, onProgress });
  say(...outcome(run).map((line) => renameSettings(line, SETTINGS)));
  process.exitCode = EXIT_CODES[run.result];
  if (parameters.save && run.result !== 'ALREADY_COMPLETE')
    await saveIfCompleted(run, async () => (await client.packages.savePackage({ launch, run })).files);
}

/** The environment fills in what the command line leaves out, so a password need not show in the list of processes. */
function credentials({ user, password }: Parameters): ConnectOptions {
  const options = connectOptions();
  if (user === undefined && password === undefined) return options;
  return {
    ...options,
    token: undefined,
    user: user ?? options.user ?? 'service',
    password: password ?? options.password,
  };
}

runProgram(
  () => launchPackage(process.argv.slice(2)),
  (error) => reportError(error, false, LAUNCHER),
);
