import { Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '#platform/durations';

/** An option that its `ROWCALL_` environment variable can also set. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`ROWCALL_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

export function wholeNumber(least: number, most = 2 ** 32 - 1): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function positiveNumber(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above zero, such as 5000 or 2.5.');
}

export function commaList(text: string): string[] {
  return text.split(',').map((item) => item.trim());
}

export function keyValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as name=value.');
  const name = text.slice(0, at);
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} is given twice.`);
  return { ...earlier, [name]: text.slice(at + 1) };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Left to itself, commander drops all but the last value of a flag. Covers the command's subcommands too. */
export function refuseRepeatedFlags(command: Command): void {
  for (const option of command.options) {
    const mayRepeat = option.parseArg === keyValue || option.parseArg === repeated;
    const takesOneValue = !option.isBoolean() && !option.negate && !option.variadic && !mayRepeat;
    if (!takesOneValue) continue;
    let given = 0;
    command.on(`option:${option.name()}`, () => {
      if (++given > 1) command.error(`error: ${option.long} takes one value, and is given twice`);
    });
  }
  command.commands.forEach(refuseRepeatedFlags);
}

/** Of options that exclude each other, the one to use. A flag beats the environment, which beats a default. */
export function chosen<Name extends string>(command: Command, names: Name[]): Name {
  for (const source of ['cli', 'env']) {
    const given = names.filter((name) => command.getOptionValueSource(name) === source && command.getOptionValue(name));
    if (given.length > 1) command.error(`error: give only one of ${given.map((name) => `--${name}`).join(' and ')}`);
    if (given[0]) return given[0];
  }
  return names[0]!;
}

export function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms <= 0) throw new InvalidArgumentError('Write it like 90s, 10m, 12h or 30d.');
  return ms;
}

/** A switch that comes from the environment is text, and "false" must not turn it on. */
export function isYes(text = ''): boolean {
  return /^(1|true|yes)$/i.test(text);
}

/** The first command is the default. */
export function group(name: string, description: string, commands: Command[]): Command {
  const parent = new Command(name).description(description);
  for (const command of commands) parent.addCommand(command.exitOverride(), { isDefault: command === commands[0] });
  return parent;
}

/** The help of the argument that names a run. */
export const RUN_HELP = "the run's id, the start of that, or its --run-id";
