import { Status } from 'nice-grpc-common';
import { BatchProcessorError, UnreachableError, type Result_Code } from '#sdk';
import { messageOf, Refusal } from '#platform/errors';
import { renameSettings, type SettingNames } from './display/settings';
import { harmlessJson, say } from './display/terminal';

export const EXIT_INVALID = 2;

export const EXIT_CODES: Record<Result_Code, number> = {
  UNSPECIFIED: 0,
  COMPLETED: 0,
  ALREADY_COMPLETE: 0,
  FAILED: 1,
  STOPPED: 3,
  ALREADY_RUNNING: 4,
  RESTART_FAILED: 5,
  UNKNOWN: 6,
};

export const EXIT_CODES_HELP = `
Exit codes:
  0  COMPLETED or ALREADY_COMPLETE
  1  FAILED; run it again to go on
  2  the job, the flags or the input are invalid; nothing was called
  3  STOPPED; run it again to go on
  4  ALREADY_RUNNING
  5  RESTART_FAILED; the message says what changed
  6  UNKNOWN; the outcome could not be recorded or learned`;

const OUTCOME_UNKNOWN = [Status.UNAVAILABLE, Status.RESOURCE_EXHAUSTED, Status.INTERNAL, Status.UNKNOWN];

/** How a program puts its errors. */
export interface Program {
  name: string;
  howToLogIn: string;
  howToConnect?: string;
  settings?: SettingNames;
}

const ROWCALL: Program = { name: 'rowcall', howToLogIn: 'Set ROWCALL_TOKEN, or ROWCALL_USER and ROWCALL_PASSWORD.' };

/** Tells the user what went wrong, and returns the exit code. Only a bug gets a stack trace. */
export function reportError(error: unknown, json: boolean, program = ROWCALL): number {
  const deliberate = error instanceof Refusal || error instanceof BatchProcessorError;
  const aborted = error instanceof Error && error.name === 'AbortError';
  const message = aborted ? 'Stopped before any call.' : messageOf(error);
  say(
    deliberate || aborted || !(error instanceof Error)
      ? `${program.name}: ${renameSettings(message, program.settings ?? {})}`
      : String(error.stack),
  );

  if (error instanceof BatchProcessorError) say(...connectionAdvice(error, program));

  const invalid = deliberate && !OUTCOME_UNKNOWN.includes(error.code);
  const result = aborted ? 'STOPPED' : 'UNKNOWN';
  if (json) console.log(harmlessJson(invalid ? { error: message } : { result, message }));
  return invalid ? EXIT_INVALID : EXIT_CODES[result];
}

function connectionAdvice(error: BatchProcessorError, { howToLogIn, howToConnect }: Program): string[] {
  const { code } = error;
  if (code === Status.UNAUTHENTICATED) return [howToLogIn];
  if (code === Status.UNIMPLEMENTED)
    return ['That server runs only some services. Use one with the scheduler and the executor.'];
  if (!(error instanceof UnreachableError)) return [];
  if (['ECONNREFUSED', 'ENOTFOUND', 'ENOENT'].includes(error.reason)) return howToConnect ? [howToConnect] : [];
  return ['ROWCALL_TLS=1 turns TLS on, and ROWCALL_TLS_CA=FILE names private roots. Both must match the server.'];
}
