import { CancelRunsRequest, PauseRunsRequest, RunSelector } from '#contracts/scheduler';
import { durationOf } from '#platform/durations';
import { InvalidError } from '#platform/errors';
import { taskParametersIn } from './eagle-ml-document';

export type Task =
  | { action: 'pause'; request: PauseRunsRequest }
  | { action: 'resume'; runs: RunSelector }
  | { action: 'cancel'; request: CancelRunsRequest }
  | { action: 'cancelStream'; name: string; id: string };

/** What a RunTaskRequest asks for. @throws InvalidError */
export function taskOf(xml: string): Task {
  const parameters = new Parameters(xml);
  const action = parameters.required('ActionType');
  parameters.required('StreamName');
  const task = taskFor(action, parameters);
  parameters.refuseUnused();
  return task;
}

function taskFor(action: string, parameters: Parameters): Task {
  const workflow = (verb: string): RunSelector =>
    RunSelector.create({
      name: parameters.required(`${verb}WorkflowName`),
      correlationId: parameters.text(`${verb}CorrelationId`),
    });
  switch (action.toUpperCase()) {
    case 'PAUSE': {
      const retries = parameters.count('RetryCheckWorkflowPaused');
      const timeout = durationOf(parameters.count('ProcessTimeout') * 1000);
      return { action: 'pause', request: PauseRunsRequest.create({ runs: workflow('Pause'), retries, timeout }) };
    }
    case 'RESUME':
      return { action: 'resume', runs: workflow('Resume') };
    case 'CANCEL':
      return cancellation(parameters);
    default:
      throw new InvalidError(`ActionType is "${action}", and must be CANCEL, PAUSE or RESUME.`);
  }
}

function cancellation(parameters: Parameters): Task {
  const stream = parameters.text('CancelStreamName');
  if (stream) return { action: 'cancelStream', name: stream, id: parameters.text('CancelMsgStatId') };

  const runs = { name: parameters.text('CancelWorkflowName'), correlationId: parameters.text('CancelCorrelationId') };
  if (!runs.name && !runs.correlationId)
    throw new InvalidError('CANCEL needs CancelStreamName, CancelWorkflowName or CancelCorrelationId.');
  const ofWorkflow = runs.name && {
    node: parameters.text('CancelStepName'),
    cancelTriggers: parameters.flag('CancelEvents'),
  };
  const letFinish = !parameters.flag('CancelStreams');
  return { action: 'cancel', request: CancelRunsRequest.create({ runs, letFinish, ...ofWorkflow }) };
}

/** Names are matched in any letter case, and an empty value is the same as none. */
class Parameters {
  private unused: { name: string; value: string }[];

  constructor(xml: string) {
    this.unused = taskParametersIn(xml).filter(({ value }) => value);
  }

  text(name: string): string {
    const given = this.unused.filter((parameter) => parameter.name.toLowerCase() === name.toLowerCase());
    if (given.length > 1) throw new InvalidError(`The request gives ${name} twice.`);
    this.unused = this.unused.filter((parameter) => parameter !== given[0]);
    return given[0]?.value ?? '';
  }

  required(name: string): string {
    const value = this.text(name);
    if (!value) throw new InvalidError(`The request needs the parameter ${name}.`);
    return value;
  }

  flag(name: string): boolean {
    return this.matching(name, /^[01]?$/, '1, 0 or left out') === '1';
  }

  count(name: string): number {
    return Number(this.matching(name, /^\d{0,9}$/, 'a whole number of at most nine digits'));
  }

  /** A misspelt CancelCorrelationId must not cancel every instance. Parameters of other kinds are the sender's own. */
  refuseUnused(): void {
    const stray = this.unused.find(({ name }) => /^(cancel|pause|resume)/i.test(name));
    if (stray) throw new InvalidError(`The parameter ${stray.name} is unknown, or does not go with the others.`);
  }

  private matching(name: string, pattern: RegExp, expected: string): string {
    const value = this.text(name);
    if (!pattern.test(value)) throw new InvalidError(`${name} is "${value}", and must be ${expected}.`);
    return value;
  }
}
