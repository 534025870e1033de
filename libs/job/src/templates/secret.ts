import { readFileSync } from 'node:fs';
import { InvalidError, messageOf } from '#platform/errors';

/** The present value of `{secret:NAME}`. @throws InvalidError if there is none. */
export function secretValue(name: string, env = process.env): string {
  if (!/^\w+$/.test(name)) {
    throw new InvalidError(`{secret:${name}} is not a valid name. Use letters, digits and underscores.`);
  }
  const variable = `ROWCALL_SECRET_${name}`;
  const value = env[variable] || readSecretFile(`${variable}_FILE`, env);
  if (!value) {
    throw new InvalidError(
      `{secret:${name}} has no value. Set ${variable}, or set ${variable}_FILE to a file that holds it. ` +
        'For a job that a server runs, set it where the server is started.',
    );
  }
  return value;
}

function readSecretFile(variable: string, env: NodeJS.ProcessEnv): string | undefined {
  const path = env[variable];
  if (!path) return undefined;
  try {
    // Editors and `echo` end a file with a line break, which is no part of a token.
    return readFileSync(path, 'utf8').replace(/[\r\n]+$/, '');
  } catch (error) {
    throw new InvalidError(`The file that ${variable} names cannot be read: ${messageOf(error)}`, { cause: error });
  }
}
