import type { Job } from '#contracts/job';
import { outputsOf } from '#job/jobs/outputs';
import { isBatchFile } from '#job/scripts/batch-files';
import { InvalidError } from '#platform/errors';
import { locationOf, statOf } from './locations';
import { patternOf } from './patterns';

/** @throws InvalidError unless every file of the job can be written, and none is an input or another of them. */
export async function checkOutputFiles(
  job: Pick<Job, 'output' | 'routes' | 'rejects'>,
  locate: (file: string) => string,
  inputs: string[] = [],
): Promise<void> {
  const others: Record<string, string | undefined> = Object.fromEntries(
    inputs.map((path, i) => [i ? `input ${path}` : 'input', path]),
  );
  const patterns = await Promise.all(inputs.map((path) => patternOf(path, (it) => it)));
  const check = async (file: string | undefined, role: string): Promise<void> => {
    if (!file) return;
    const input = inputs.find((_, i) => patterns[i]?.matches(locate(file)));
    if (input)
      throw new InvalidError(
        `Cannot write ${locate(file)}: the input ${input} would match it the next time. Choose another path.`,
      );
    const replaced = inputs.find((path) => isBatchFile(locate(file), path));
    if (replaced)
      throw new InvalidError(`Cannot write ${locate(file)}: it fits the input ${replaced}. Choose another path.`);
    await checkWritable(locate(file), others);
    others[role] = locate(file);
  };
  for (const { route, output } of outputsOf(job)) await check(output.file, route ? `route "${route}"` : 'output');
  await check(job.rejects?.file, 'rejects');
}

/** @param others the files that it must not be, even through a link, by their roles. */
export async function checkWritable(path: string, others: Record<string, string | undefined>): Promise<void> {
  const existing = await statOf(path);
  for (const [role, other] of Object.entries(others)) {
    const twin = existing?.ino && other ? await statOf(other) : undefined;
    if (other === path || (twin && twin.ino === existing?.ino && twin.dev === existing?.dev)) {
      throw new InvalidError(`Cannot write ${path}: it is also the ${role}. Choose another path.`);
    }
  }
  await locationOf(path).checkWritable(path);
}
