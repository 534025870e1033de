import type { Assignment, Launch } from '#contracts/package';
import { InvalidError } from '#platform/errors';

const PARAMETER = /^(?:\/|--?)([^=]+)(?:=(.*))?$/s;
const RESERVED = ['Package', 'Node', 'Teach', 'Deactivate', 'Address', 'Port', 'UserName', 'Password', 'Save'] as const;

type Reserved = (typeof RESERVED)[number];

export interface Parameters {
  launch: Launch;
  teach: boolean;
  deactivate?: boolean;
  save: boolean;
  /** host:port */
  server: string;
  user?: string;
  password?: string;
}

/** Reads `/Name=value` and `-name=value`. Any name that is not reserved is a variable's. @throws InvalidError */
export function parseParameters(args: string[]): Parameters {
  const given = new Map<Reserved, string | undefined>();
  const assignments: Assignment[] = [];
  for (const [index, arg] of args.entries()) {
    const [, name, value] = PARAMETER.exec(arg) ?? [];
    // It is not quoted, since it may be the rest of a password.
    if (!name)
      throw new InvalidError(`Argument ${index + 1} is not /Name=value or -name=value. Quote one with spaces.`);
    const reserved = RESERVED.find((candidate) => candidate.toLowerCase() === name.toLowerCase());
    if (reserved && given.has(reserved)) throw new InvalidError(`${reserved} is given twice.`);
    if (reserved) given.set(reserved, value);
    else if (value === undefined) throw new InvalidError(`${arg} is taken for a variable, so write ${arg}=value.`);
    else assignments.push({ name, value });
  }

  const text = (name: Reserved): string | undefined => {
    if (given.has(name) && !given.get(name)) throw new InvalidError(`${name} needs a value: /${name}=value.`);
    return given.get(name);
  };
  const flag = (name: Reserved): boolean | undefined => {
    const value = given.get(name) ?? 'true';
    if (!/^(true|false)$/i.test(value)) throw new InvalidError(`${name} is "${value}", and must be true or false.`);
    return given.has(name) ? value.toLowerCase() === 'true' : undefined;
  };

  const path = text('Package');
  if (!path) throw new InvalidError('Package is required: /Package=FILE. For all parameters, give /? or -help.');
  return {
    launch: { path, node: text('Node') ?? '', assignments },
    teach: flag('Teach') ?? false,
    deactivate: flag('Deactivate'),
    save: flag('Save') ?? false,
    server: serverAt(text('Address') ?? 'localhost', text('Port') ?? '4386'),
    user: text('UserName'),
    password: given.get('Password'),
  };
}

function serverAt(host: string, port: string): string {
  if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65_535)
    throw new InvalidError(`Port is "${port}", and must be from 1 to 65535. A variable of that name is /.Port.`);
  const isIpv6 = /^[^[]*:.*:/.test(host);
  if (!isIpv6 && /:\d+$/.test(host)) throw new InvalidError(`Address is "${host}". Give its port as /Port.`);
  return `${isIpv6 ? `[${host}]` : host}:${port}`;
}
