import { Output, type Job } from '#contracts/job';

export interface JobOutput {
  /** "" for the main output. */
  route: string;
  output: Output;
}

/** The main output, and then the routes by name. */
export function outputsOf({ output, routes }: Pick<Job, 'output' | 'routes'>): JobOutput[] {
  const named = Object.keys(routes).sort();
  return [
    { route: '', output: output ?? Output.create() },
    ...named.map((route) => ({ route, output: routes[route]! })),
  ];
}

/** Whether a CSV or TSV file of the job leaves formulas as they are. `output.exact` speaks for all of its files. */
export function isExact({ output, routes }: Pick<Job, 'output' | 'routes'>, route = ''): boolean {
  return Boolean(output?.exact || routes[route]?.exact);
}

/** Every file that the job writes: its output, its routes and its rejects. */
export function filesOf(job: Job): string[] {
  return [...outputsOf(job).map(({ output }) => output.file), job.rejects?.file ?? ''].filter(Boolean);
}

/** The job with another file for its output and for each route. */
export function withOutputFiles(job: Job, fileFor: (file: string, where: string) => string): Job {
  const moved = (output: Output, where: string): Output => ({ ...output, file: fileFor(output.file, `${where}.file`) });
  const routes = Object.entries(job.routes).map(([name, output]) => [name, moved(output, `routes.${name}`)]);
  return { ...job, output: job.output && moved(job.output, 'output'), routes: Object.fromEntries(routes) };
}

/** The job without the output, route and rejects files that are not wanted. */
export function withOnlyFiles(job: Job, isWanted: (file: string) => boolean): Job {
  const only = (file = ''): string => (isWanted(file) ? file : '');
  const rejects = only(job.rejects?.file);
  return { ...withOutputFiles(job, only), rejects: rejects ? { file: rejects } : undefined };
}
