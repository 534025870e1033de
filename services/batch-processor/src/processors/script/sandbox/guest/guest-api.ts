// The functions in this folder run inside the sandbox. Each is sent there as its source text, so it can use nothing
// from outside itself but its arguments.
import type { HOOKS_OF_METHOD, LifecycleHook } from '../../hooks';
import type { ModuleBody } from './module-loader';

export interface GuestSettings {
  main: string;
  routes: string[];
  parameters: object;
  variables: object;
  /** As JSON, or empty. */
  model: string;
  /** Rows go to `train`, and no hook but `endTraining` is called besides. */
  training: boolean;
  /** The script has no module state, so all that it declares is frozen. */
  stateless: boolean;
  /** How long `consume` takes rows before it reports. */
  turnMs: number;
  routeNewRow: string;
  hooksOfMethod: typeof HOOKS_OF_METHOD;
  maxLogLines: number;
  maxLogLineLength: number;
}

/** What has happened since the last report, besides the routed rows. */
export interface GuestReport {
  /** How many of the records given to `consume` it has got through. */
  consumed: number;
  failures: [row: number, code: string, message: string, stack?: string][];
  /** `row` is an index among those given to `consume`, or -1. */
  log: [row: number, text: string][];
  /** The index of the row that was being consumed when a call was cut short, or -1. */
  row: number;
  endHinted: boolean;
  cancelled?: string;
}

/** What the host can call in the sandbox. Rows go in and out by the block, since a call costs more than a row does. */
export interface Guest {
  define(module: string, body: ModuleBody): void;
  load(): void;
  call(hook: LifecycleHook): void;
  /** Takes for each row an object, or its JSON, or '' to pass the row over. */
  consume(records: (object | string)[]): void;
  /**
   * At first a routed row is handed over as an object, which takes half the time. That is right only while rows are
   * flat, since anything nested could change before it is read. From this call on, each becomes JSON as it is routed.
   */
  routeAsJson(): void;
  /** Returns the model as JSON. */
  endTraining(): string;
  /** Hands over one list with three items for each routed row: the index of its input row or -1, its route, and itself. */
  flush(): void;
  report(): string;
  save(): string;
  restore(state: string): void;
}
