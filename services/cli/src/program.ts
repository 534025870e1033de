import { setFlagsFromString } from 'node:v8';

/** Runs a bin to its end. `report` tells the user of an error, and gives its exit code. */
export function runProgram(main: () => Promise<unknown>, report: (error: unknown) => number): void {
  // On a large machine V8 lets each thread's heap grow fourfold between collections, nearly all of it garbage.
  setFlagsFromString('--heap-growing-percent=120');
  // Libraries' notices are no use to a user, and would break a log of JSON lines.
  process.noDeprecation = true;
  // A reader that has seen enough, such as `head`, is no reason to abandon a run.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') process.exitCode = 1;
    });
  }

  void main()
    .catch((error: unknown) => (process.exitCode = report(error)))
    // A store that failed to open, or a connection that hangs, must not keep the command alive.
    .then(() => process.stdout.write('', () => process.stderr.write('', () => process.exit())));
}
