/** The types of a rowcall handler. This module has no code, so import it with `import type`. */
export type { Context, Handler, InputRow as Row, JobContext } from '../sdk/dist/handler';
