/** V8's optimising compilers take a seventh of the time of a process that lives for seconds, and gain it nothing. */
export const SHORT_LIVED = ['--no-opt', '--liftoff-only'];
