/** The lines that a run's log keeps. It travels with every report of progress, so it has to stay small. */
export const MAX_LOG_LINES = 200;
export const MAX_LOG_LINE_LENGTH = 500;
