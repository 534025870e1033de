import { appendFile, chmod, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidError, messageOf } from '../errors';

/** Makes sure that a file exists in the data folder. It will hold users' rows, so only its owner may read it. */
export async function privateFile(folder: string, name: string): Promise<string> {
  const path = join(folder, name);
  try {
    await mkdir(folder, { recursive: true });
    // A folder that holds other things too is not ours to hide.
    if ((await readdir(folder)).length === 0) {
      await chmod(folder, 0o700);
      await writeFile(join(folder, '.gitignore'), '*\n');
    }
    // Closing a file drops every lock that this process holds on it, so one that exists is not opened.
    if (!(await readdir(folder)).includes(name)) await appendFile(path, '', { mode: 0o600 });
  } catch (error) {
    throw new InvalidError(`Cannot use ${folder} as the data folder: ${messageOf(error)}`, { cause: error });
  }
  return path;
}
